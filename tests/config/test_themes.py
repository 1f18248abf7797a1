import pytest
from prompt_toolkit.styles import Style as PromptStyle
from rich.style import Style as RichStyle
from textual.theme import Theme as TextualTheme

from ontoshell.config.themes import load_theme, theme_names


def luminance(color):
    channels = [byte / 255 for byte in bytes.fromhex(color[1:])]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_the_shipped_themes():
    assert theme_names() == ["dark", "high-contrast", "light"]


@pytest.mark.parametrize("name", theme_names())
def test_all_three_libraries_see_the_same_colours(name):
    theme = load_theme(name)
    assert theme.styles.keys() == load_theme("dark").styles.keys()
    assert TextualTheme(name=name, dark=theme.dark, **theme.palette).primary == theme.styles["bar"].color
    prompt = PromptStyle.from_dict(theme.prompt_toolkit_styles())
    for role, spelling in theme.rich_styles().items():
        rich, attributes = RichStyle.parse(spelling), prompt.get_attrs_for_style_str(f"class:{role}")
        assert rich.color.name == f"#{attributes.color}"
        assert (rich.bgcolor.name[1:] if rich.bgcolor else "") == attributes.bgcolor
        assert bool(rich.bold) == attributes.bold


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_every_role_has_the_contrast_that_wcag_asks(name, least):
    theme = load_theme(name)
    for role, style in theme.styles.items():
        darker, lighter = sorted(map(luminance, [style.color, style.background or theme.palette["surface"]]))
        assert (lighter + 0.05) / (darker + 0.05) >= least, role
