"""Our theme files, as Textual's colours and as the named Rich styles that all our text is written in."""

from rich.style import Style
from rich.theme import Theme as RichTheme
from textual.color import Color
from textual.theme import Theme

from ontoshell.config.themes import load_theme


def textual_theme(name: str) -> Theme:
    theme = load_theme(name)
    colours, styles = theme.palette, theme.styles
    variables = {
        "text-muted": styles["muted"].color,
        "faint": Color.parse(colours["background"]).blend(Color.parse(styles["muted"].color), 0.55).hex,
        "block-cursor-foreground": colours["background"],
        "block-cursor-background": colours["primary"],
        "block-cursor-text-style": "none",
        "input-selection-background": styles["selection"].background or colours["panel"],
    }
    return Theme(name, dark=theme.dark, text_alpha=1, variables=variables, **colours)


def text_roles(name: str) -> RichTheme:
    theme = load_theme(name)
    roles = {role: Style.parse(spelling) for role, spelling in theme.rich_styles().items()}
    underlined = Style(underline=True)
    return RichTheme(
        roles
        | {
            "key": roles["accent"] + Style(bold=True),
            "mark.error": roles["error"] + underlined,
            "mark.warning": underlined + Style(color=roles["warning"].color),
            "mark.hint": underlined,
            "mark.step": Style(reverse=True),
        }
    )
