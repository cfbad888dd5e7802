"""Modules that are loaded on first use."""

import sys
from importlib import import_module

import pytest

PACKAGE = """
from monitor.lazy import on_first_use
loads = []
__getattr__ = on_first_use(__name__, "late")
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (folder := tmp_path / "made_up").mkdir()
    (folder / "__init__.py").write_text(PACKAGE)
    (folder / "late.py").write_text("from made_up import loads\nloads.append(1)\nclass Screen: ...")
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("made_up")
    for name in ("made_up", "made_up.late"):
        sys.modules.pop(name, None)


def test_a_module_is_loaded_once_at_its_first_use_however_it_is_imported(package):
    from made_up import late

    assert package.loads == []
    from made_up.late import Screen

    assert late.Screen is Screen is package.late.Screen
    assert package.loads == [1]


def test_a_name_that_the_package_lacks_is_still_an_error(package):
    with pytest.raises(ImportError):
        from made_up import absent  # noqa: F401
