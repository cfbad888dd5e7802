"""The choice of theme, which is remembered between runs."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from platformdirs import user_config_path

from monitor.ui.internals import PlainApp
from monitor.ui.theme.palette import DARK, LIGHT, Palette


class Themed(PlainApp, inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        for name in list(self.available_themes):
            if "ansi" in name:  # its colours are the terminal's, so contrast cannot be kept
                self.unregister_theme(name)
        remembered = remembered_theme()
        self._usual_theme = remembered if remembered in self.available_themes else DARK.name
        self.theme = self._usual_theme

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.get_css_variables())

    def tell(self, words: str, *, bad: bool = False) -> None:
        raise NotImplementedError

    def watch_theme(self, name: str) -> None:
        vars(self).pop("palette", None)
        if self.is_running and name != self._usual_theme:
            self._usual_theme = name
            try:
                _file().parent.mkdir(parents=True, exist_ok=True)
                _file().write_text(f"{name}\n", encoding="utf-8")
            except OSError as error:
                self.tell(f"The theme will not be remembered: {error}.", bad=True)


def remembered_theme() -> str | None:
    with suppress(OSError):
        return _file().read_text(encoding="utf-8-sig", errors="replace").strip()
    return None


def _file() -> Path:
    return user_config_path("session-monitor") / "theme"
