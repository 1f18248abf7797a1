"""Compiled SQL, lightly coloured, with the values of its parameters."""

import re

from rich.text import Text

from ontoshell.model.results import Compiled
from ontoshell.output.text import clipped, visible
from ontoshell.tui.parts import worded

_LONGEST_SQL = 20_000
_LONGEST_ARGUMENT = 200
# Both engines write SQL's keywords in capitals. The groups are named after theme roles.
_TOKENS = re.compile(
    r"(?P<string>'(?:[^']|'')*')|\"[^\"]*\"|(?P<parameter>\$\d+)|(?P<keyword>\b[A-Z]{2,}\b)|(?P<number>\b\d+\b)"
)


def sql_text(compiled: Compiled) -> Text:
    text = worded(compiled.sql[:_LONGEST_SQL].strip())
    text.highlight_regex(_TOKENS)
    if len(compiled.sql) > _LONGEST_SQL:
        return text.append("\n… cut here; a copy has all of it", "warning")
    for number, argument in enumerate(compiled.arguments, 1):
        value = "NULL" if argument is None else clipped(visible(argument), _LONGEST_ARGUMENT)
        text.append(f"\n-- ${number} = {value}", "comment")
    return text
