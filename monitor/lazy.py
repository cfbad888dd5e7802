"""Lets a package name the modules that a launch does not need.

    __getattr__ = on_first_use(__name__, "timeline", "wall")  # in the package's __init__.py

`from package import timeline` then costs nothing until `timeline.Timeline` is looked up. To mypy
and the import contracts it is an ordinary import. `from package.timeline import Timeline` loads
the module at once.

Loading is synchronous, so no key is handled between a screen's loading and its opening. Before
Python 3.12.3 it is not thread-safe: use these modules only on the main thread.
"""

import sys
from collections.abc import Callable
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType


def on_first_use(package: str, *names: str) -> Callable[[str], ModuleType]:
    def submodule(name: str) -> ModuleType:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        whole_name = f"{package}.{name}"
        if whole_name not in sys.modules:
            spec = find_spec(whole_name)
            assert spec and spec.loader
            spec.loader = LazyLoader(spec.loader)
            sys.modules[whole_name] = module_from_spec(spec)
            spec.loader.exec_module(sys.modules[whole_name])
        return sys.modules[whole_name]

    return submodule
