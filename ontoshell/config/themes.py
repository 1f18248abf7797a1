"""One theme file in the forms that Textual, Rich and prompt_toolkit each take, without importing them."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ontoshell.config.data import data_folder
from ontoshell.config.tables import read_table

_VERSION = 1
_ATTRIBUTES = ("bold", "italic", "underline")


class Style(NamedTuple):
    color: str  # "#rrggbb"
    background: str | None = None
    attributes: tuple[str, ...] = ()

    @property
    def rich(self) -> str:
        return self._spelled("on ")

    @property
    def prompt_toolkit(self) -> str:
        return self._spelled("bg:")

    def _spelled(self, background_prefix: str) -> str:
        background = [background_prefix + self.background] if self.background else []
        return " ".join([*self.attributes, self.color, *background])


class Theme(NamedTuple):
    name: str
    dark: bool
    palette: Mapping[str, Any]  # the colour arguments of Textual's `Theme`
    styles: Mapping[str, Style]  # by role: "keyword", "warning", …

    def rich_styles(self) -> dict[str, str]:
        return {role: style.rich for role, style in self.styles.items()}

    def prompt_toolkit_styles(self) -> dict[str, str]:
        return {role: style.prompt_toolkit for role, style in self.styles.items()}


def theme_names() -> list[str]:
    return sorted(path.stem for path in data_folder("themes").glob("*.toml"))


@cache
def load_theme(name: str) -> Theme:
    file = read_table(data_folder("themes") / f"{name}.toml", version=_VERSION)
    palette = file.table("palette").values
    styles = {role: _style(spelling, palette) for role, spelling in file.table("styles").values.items()}
    return Theme(name, file.flag("dark"), palette, styles)


def _style(spelling: str, palette: Mapping[str, str]) -> Style:
    """Reads "bold COLOUR on COLOUR", where a colour is #rrggbb or a name from the palette."""
    words = spelling.split()
    colors = [palette.get(word, word) for word in words if word not in (*_ATTRIBUTES, "on")]
    attributes = tuple(word for word in words if word in _ATTRIBUTES)
    return Style(colors[0], colors[1] if "on" in words else None, attributes)
