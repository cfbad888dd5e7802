"""The one thing that is remembered between runs: the theme."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path


def _theme_file() -> Path:
    return user_config_path("session-monitor") / "theme"


def remembered_theme() -> str | None:
    with suppress(OSError):
        return _theme_file().read_text(encoding="utf-8-sig", errors="replace").strip()
    return None


def remember_theme(name: str) -> None:
    _theme_file().parent.mkdir(parents=True, exist_ok=True)
    _theme_file().write_text(f"{name}\n", encoding="utf-8")
