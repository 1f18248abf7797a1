"""Compiled SQL, lightly coloured, with the values of its parameters."""

from rich.text import Text

from ontoshell.model.results import Compiled
from ontoshell.output.highlighting import roles
from ontoshell.output.text import clipped, visible, visible_lines

_LONGEST_SQL = 20_000
_LONGEST_COLOURED = 6000  # It is lexed between keystrokes.
_LONGEST_ARGUMENT = 200


def coloured_sql(sql: str) -> Text:
    sql = visible_lines(sql)
    return Text.assemble(*roles(sql[:_LONGEST_COLOURED], "postgresql"), sql[_LONGEST_COLOURED:])


def sql_text(compiled: Compiled) -> Text:
    text = coloured_sql(compiled.sql[:_LONGEST_SQL].strip())
    if len(compiled.sql) > _LONGEST_SQL:
        return text.append("\n… cut here; a copy has all of it", "warning")
    for number, argument in enumerate(compiled.arguments, 1):
        value = "NULL" if argument is None else clipped(visible(argument), _LONGEST_ARGUMENT)
        text.append(f"\n-- ${number} = {value}", "comment")
    return text
