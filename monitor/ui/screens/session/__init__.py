"""One session in full, and the dialogs over it."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(
    __name__, "budget", "details", "entry", "files", "message", "questions", "timeline", "wall"
)
