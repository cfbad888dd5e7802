"""One module for each screen or dialog, grouped by what they show."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(__name__, "help")
