"""Text that is safe to print, and how wide it is. A control character is shown, never sent."""

import re
import textwrap
from collections.abc import Sequence

# C0 and C1 controls, line separators, the marks that reorder a line, and lone surrogates
_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_LINES = re.compile(f"[{_CONTROLS}]")
_UNSAFE_IN_A_LINE = re.compile(f"[{_CONTROLS}\t\n]")
_SHORT_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}


def _escape(match: re.Match[str]) -> str:
    """Cypher and JSON both read these escapes back."""
    return _SHORT_ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"


def visible(text: str) -> str:
    """On one line."""
    return text if text.isprintable() else _UNSAFE_IN_A_LINE.sub(_escape, text)


def visible_lines(text: str) -> str:
    """Line feeds and tabs stay."""
    return _UNSAFE_IN_LINES.sub(_escape, text)


def width(text: str) -> int:
    """The terminal cells that visible text takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def clipped(text: str, cells: int) -> str:
    """Visible text cut to fit, ending in an ellipsis if it was cut."""
    kept = text[: 8 * cells + 1]  # few cells take more characters than that, and a value may be huge
    if kept == text and width(text) <= cells:
        return text
    while kept and (excess := width(kept) - cells + 1) > 0:
        kept = kept[: -((excess + 1) // 2)]
    return f"{kept}…" if cells > 0 else ""


def padded(text: str, cells: int, *, right: bool = False) -> str:
    padding = " " * (cells - width(text))
    return padding + text if right else text + padding


def aligned(rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> str:
    """Visible cells in columns without rules; `right` lists the columns that hold figures."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(padded(cell, widths[n], right=n in right) for n, cell in enumerate(row)).rstrip()
        for row in rows
    )


def bar(share: float, cells: int) -> str:
    """A share from 0 to 1, to an eighth of a cell."""
    whole, eighths = divmod(round(max(0.0, min(share, 1.0)) * cells * 8), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(cells)


def is_prose(line: str) -> bool:
    """As against code, which is indented, and columns."""
    return "│" not in line and "  " not in line


def wrapped(text: str, columns: int) -> str:
    """Long lines of prose are broken between words."""
    return "\n".join(
        textwrap.fill(line, columns, break_long_words=False, break_on_hyphens=False)
        if is_prose(line)
        else line
        for line in text.split("\n")
    )
