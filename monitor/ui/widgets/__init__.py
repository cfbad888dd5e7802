"""The parts that screens are built from."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(__name__, "fields")
