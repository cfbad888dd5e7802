"""The two themes, and the styles that renderers name by meaning."""

from collections.abc import Mapping

from rich.console import Console
from rich.style import Style
from rich.text import Text
from rich.theme import Theme as StyleNames
from textual.color import Color
from textual.strip import Strip
from textual.theme import Theme

DARK = Theme(
    name="monitor-dark",
    primary="#6ea8fe",
    secondary="#5fc9d3",
    accent="#c39bf5",
    warning="#f0b452",
    error="#f7737b",
    success="#7cc98b",
    foreground="#d9dee7",
    background="#12151b",
    surface="#181c24",
    panel="#232936",
)
LIGHT = Theme(
    name="monitor-light",
    primary="#1c5fd1",
    secondary="#0b7480",
    accent="#7a3fc4",
    warning="#9a5b00",
    error="#c22532",
    success="#1c7a38",
    foreground="#1f242c",
    background="#fbfbfc",
    surface="#f3f4f7",
    panel="#e3e7ee",
    dark=False,
)

_LEGIBLE = 0.36  # the least difference in brightness between text and its background


class Palette:
    def __init__(self, variables: Mapping[str, str]) -> None:
        ground, ink = Color.parse(variables["background"]), Color.parse(variables["foreground"])

        def legible(name: str) -> Color:
            colour = Color.parse(variables[name])
            steps = (colour.blend(ink, step / 10) for step in range(10))
            return next((c for c in steps if abs(c.brightness - ground.brightness) > _LEGIBLE), ink)

        colours = {name: legible(name) for name in ("success", "warning", "error")} | {
            "accent": legible("primary"),
            "info": legible("secondary"),
            "special": legible("accent"),
            "muted": ground.blend(ink, 0.66),
            "faint": ground.blend(ink, 0.3),  # for rules and rails, never for words
        }

        def tint(colour: Color, strength: float) -> Style:
            return Style(bgcolor=ground.blend(colour, strength).rich_color)

        styles = {name: Style(color=colour.rich_color) for name, colour in colours.items()}
        styles |= {f"{name}.bold": style + Style(bold=True) for name, style in styles.items()}
        badges = ("accent", "warning", "error", "special")
        styles |= {f"{name}.badge": styles[f"{name}.bold"] + Style(reverse=True) for name in badges}
        styles |= {
            "selected": tint(colours["accent"], 0.2),
            "resting": tint(ink, 0.08),
            "added": styles["success"] + tint(colours["success"], 0.1),
            "removed": styles["error"] + tint(colours["error"], 0.1),
            "mark": styles["warning"] + Style(reverse=True),
            "match": styles["special.badge"] + Style(underline=True),
            "preview": styles["muted"] + Style(italic=True),
            "closed": styles["muted"] + Style(strike=True),
        }
        self._console = Console(theme=StyleNames(styles), legacy_windows=False)

    def strip(self, line: Text, width: int, base: Style) -> Strip:
        return Strip(line.render(self._console)).apply_style(base).crop_extend(0, width, base)
