"""The dialog that `L` opens: the rules in force, and the decisions that were made."""

from monitor.lazy import on_first_use

__getattr__ = on_first_use(__name__, "dialog")
