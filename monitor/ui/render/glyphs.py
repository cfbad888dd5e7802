"""A shape for each thing that a thread can be doing, so that colour is not needed."""

from monitor.state.activity import Activity

THREAD_GLYPHS = {
    Activity.RUNNING: ("●", "success"),
    Activity.WRITING: ("✎", "accent"),
    Activity.THINKING: ("∴", "accent"),
    Activity.IDLE: ("○", "muted"),
    Activity.WAITING: ("!", "warning.bold"),
    Activity.AWAITS_RESULT: ("?", "info.bold"),
    Activity.AWAITS_WORKER: ("◌", "info"),
    Activity.RETRYING: ("↻", "warning"),
    Activity.FAILED: ("✗", "error"),
    Activity.AT_BUDGET: ("$", "error"),
    Activity.TERMINATED: ("■", "muted"),
    Activity.ARCHIVED: ("▫", "muted"),
}
STALLED = ("▲", "warning")
