"""Compiled SQL, coloured, with the values of its parameters."""

from rich.text import Text

from ontoshell.model.results import Compiled
from ontoshell.output.highlighting import roles
from ontoshell.output.text import clipped, visible, visible_lines
from ontoshell.tui.parts import Words, worded

_LONGEST_SQL = 20_000
_LONGEST_COLOURED = 4000  # about a screenful
_LONGEST_ARGUMENT = 200


def coloured_sql(sql: str) -> Text:
    sql = visible_lines(sql)
    return Text.assemble(*roles(sql[:_LONGEST_COLOURED], "postgresql"), sql[_LONGEST_COLOURED:])


class SqlView(Words):
    """It is coloured as it is drawn, so that typing doesn't wait for SQL that is out of sight."""

    def render(self) -> Text:
        plain = super().render()
        text = coloured_sql(plain.plain)
        text.spans += plain.spans
        return text


def sql_text(compiled: Compiled) -> Text:
    text = worded(compiled.sql[:_LONGEST_SQL].strip())
    if len(compiled.sql) > _LONGEST_SQL:
        return text.append("\n… cut here; a copy has all of it", "warning")
    for number, argument in enumerate(compiled.arguments, 1):
        value = "NULL" if argument is None else clipped(visible(argument), _LONGEST_ARGUMENT)
        text.append(f"\n-- ${number} = {value}", "comment")
    return text
