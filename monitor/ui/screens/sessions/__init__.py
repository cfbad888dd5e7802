"""The overview of many sessions."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(__name__, "listing", "overview")
