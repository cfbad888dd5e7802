"""The queue, and the dialogs that lead from it to an answer."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(__name__, "answers", "review", "rule")
