"""A compiled read as text that psql runs as it stands."""

import re

from ontoshell.model.results import Compiled

# Everything in which `$1` is plain text comes before the placeholder itself.
_PIECE = re.compile(
    r"""\b[eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | --[^\n]* | /\*.*?\*/
    | (?P<tag>\$(?:[A-Za-z_]\w*)?\$).*?(?P=tag) | (?<![\w$])\$(?P<number>\d+)""",
    re.VERBOSE | re.DOTALL,
)


def psql_script(compiled: Compiled) -> str:
    def inline(piece: re.Match[str]) -> str:
        return _literal(compiled.arguments[int(piece["number"]) - 1]) if piece["number"] else piece[0]

    if compiled.must_bind and compiled.arguments:
        values = ", ".join(map(_literal, compiled.arguments))
        return f"PREPARE query AS {compiled.sql};\nEXECUTE query({values});\nDEALLOCATE query;\n"
    sql = _PIECE.sub(inline, compiled.sql).rstrip().removesuffix(";")
    may_end_in_comment = "--" in sql.rpartition("\n")[2]
    return sql + ("\n;\n" if may_end_in_comment else ";\n")


def _literal(text: str | None) -> str:
    if text is None:
        return "NULL"
    quoted = "'" + text.replace("'", "''") + "'"
    return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted
