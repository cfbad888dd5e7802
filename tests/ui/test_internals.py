"""What an upgrade of Textual must not take away. An override of nothing would fail in silence."""

import ast
import inspect
from pathlib import Path

import pytest
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen

import monitor
from monitor.ui import internals

OURS = {"_read", "_read_input"}


def private_attributes(source):
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    return {node.attr for node in nodes if node.attr[0] == "_" and node.attr[1:2] != "_"}


async def test_every_private_attribute_that_it_uses_exists():
    app = App()
    used = private_attributes(inspect.getsource(internals)) - OURS
    assert "_exit_renderables" in used
    assert used <= {*dir(app), *dir(app.get_driver_class()), *dir(Screen()), "_app"}
    assert "self._app" in inspect.getsource(LinuxDriver)


@pytest.mark.parametrize("ours", [internals.PlainApp, internals.TerminalDriver])
def test_textual_still_calls_every_private_method_that_it_overrides(ours):
    theirs = ours.__base__
    methods = {name for name, _ in inspect.getmembers(ours, inspect.isfunction)} & vars(ours).keys()
    overrides = [name for name in methods - OURS if name[0] == "_" and name[1] != "_"]
    assert overrides
    for name in overrides:
        mine, original = (inspect.signature(getattr(each, name)) for each in (ours, theirs))
        assert list(mine.parameters) == list(original.parameters)
        assert f"self.{name}" in inspect.getsource(theirs)


def test_no_other_file_imports_what_is_private_to_textual():
    root = Path(monitor.__file__).parent
    importers = {
        str(path.relative_to(root))
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("textual")
        if any(word in node.module for word in ("._", ".drivers"))
    }
    assert importers == {"ui/internals.py"}
