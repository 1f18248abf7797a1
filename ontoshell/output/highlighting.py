"""SQL and JSON in the terminal's own palette."""

import os
from typing import Literal

Language = Literal["json", "postgresql"]

_LONGEST = 200_000  # characters; an export to the screen must not wait for its colours


def highlighted(text: str, language: Language) -> str:
    """`text` must be safe already, and is meant for a terminal."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or len(text) > _LONGEST:
        return text
    from pygments import highlight
    from pygments.formatters import TerminalFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, Keyword, Name, Number, String, Token

    colors = {Token: "", Comment: "faint", Keyword: "magenta", Name.Tag: "cyan", Number: "yellow", String: "green"}
    formatter = TerminalFormatter(colorscheme={kind: (color, color) for kind, color in colors.items()})
    return highlight(text, get_lexer_by_name(language, stripnl=False, ensurenl=False), formatter)
