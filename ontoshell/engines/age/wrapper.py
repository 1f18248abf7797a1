"""The `SELECT * FROM cypher(…) AS (…)` that an application sends: writing one, and offering to undo one."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from ontoshell.compiler.values.fragments import quote
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age.catalogue import NAME_BYTES, identifier
from ontoshell.engines.age.preparing import Prepared, dollar_tag
from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.postgres.connecting import Connection

_RESERVED = "SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')"

_GAP = r"(?>(?:\s|--[^\n]*+|//[^\n]*+|/\*(?>.*?\*/))*)"  # `*+` here is faulty before Python 3.11.5
_CALL = re.compile(
    rf"""\b(?:ag_catalog\.)?cypher\s*\({_GAP}'(?P<graph>(?:[^']|'')*+)'{_GAP},{_GAP}
    (?P<tag>\$\w*\$)(?P<cypher>.*?)(?P=tag)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_NAME = r'(?:\w+|"[^"]*")'
_COLUMN = rf"{_GAP}{_NAME}\s*(?:ag_catalog\.)?agtype{_GAP}"
_BEFORE = re.compile(
    rf"{_GAP}(?P<sql>(?:PREPARE\s+{_NAME}\s*(?:\([\w.\s]*\))?\s*AS{_GAP})?SELECT\s*\*\s*FROM{_GAP})",
    re.IGNORECASE | re.DOTALL,
)
_AFTER = re.compile(
    rf"""{_GAP}(?:,\s*(?:\$1|%s|%\(\w+\)s|\?|[:@]\w+){_GAP})?\){_GAP}(?:AS\b\s*)?{_NAME}?\s*
    \({_COLUMN}(?:,{_COLUMN})*\)(?:\s*WHERE\ '1'::ag_catalog\.agtype\ IS\ NOT\ NULL)?{_GAP};?{_GAP}""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_SQL = re.compile(rf"{_GAP}(?:SELECT|PREPARE|WITH)\b", re.IGNORECASE | re.DOTALL)
_PREAMBLE = re.compile(
    rf"{_GAP}(?P<sql>LOAD\s+'[^']*age'|SET\s+search_path\s*(?:=|TO\b)[^;]*)\s*;?\s*",
    re.IGNORECASE | re.DOTALL,
)


def wrapped(connection: Connection, graph: str, prepared: Prepared, findings: Sequence[Finding]) -> str:
    """An application has no guard, so what would hold the statement back goes with it, as comments."""
    held = (each for each in findings if each.severity is Severity.WARNING)
    comments = "".join(f"-- {each.code}: {' '.join(each.message.split())}\n" for each in held)
    reserved = {word for (word,) in connection.execute(_RESERVED)}
    columns = ", ".join(
        f"{name if name.islower() and name not in reserved else identifier(name)} agtype"
        for name in _column_names(prepared.columns or ("result",))
    )
    cypher = prepared.cypher.strip()
    tag, argument = dollar_tag(cypher), ", $1" if prepared.parameters else ""
    return (
        f"{comments}SELECT * FROM cypher({quote(graph)}, {tag}\n{cypher}\n{tag}{argument}) AS ({columns});\n"
    )


def _column_names(columns: Sequence[str]) -> Iterator[str]:
    """`n.name` becomes `n_name`. They must differ within the bytes that PostgreSQL keeps."""
    taken: set[str] = set()
    for column in columns:
        stem = column if column.isidentifier() else "_".join(re.findall(r"\w+", column))
        stem = stem if stem.isidentifier() else f"column{len(taken) + 1}"
        stem = stem.encode()[: NAME_BYTES - 5].decode(errors="ignore")
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        taken.add(name := next(each for each in names if each not in taken))
        yield name


def pasted_sql(graph: str, text: str) -> Unsupported | None:
    """The error for text that is no Cypher, if it is what AGE's users type into psql."""
    if preamble := _PREAMBLE.fullmatch(text):
        message = "This is SQL, and is not needed: ontoshell loads AGE and sets the search path itself."
        return Unsupported(message, Span(*preamble.span("sql")))
    if not (_SQL.match(text) and (call := _CALL.search(text))):
        return None
    before, span = _BEFORE.fullmatch(text, 0, call.start()), Span(call.start(), call.start("cypher"))
    if not (before and _AFTER.fullmatch(text, call.end())):
        return Unsupported(
            "This is SQL that does more than call cypher(). Keep only the Cypher between the "
            f"{call['tag']} signs, and move any filter, order or limit into it.",
            span,
        )
    message, cypher = "This is SQL around Cypher. Type only the Cypher.", call["cypher"].strip()
    if (named := call["graph"].replace("''", "'")) != graph:
        message += f" It is for the graph {named!r}, so :use that first."
        cypher = f":use {quote_name(named)}\n{cypher}"
    if "//" in cypher.rpartition("\n")[2]:  # a comment would swallow the ; that follows
        cypher += "\n"
    # What leads the SQL may be a comment of its own kind, which Cypher lacks.
    start = dashes.start() if (dashes := re.search("--", before[0])) else before.start("sql")
    whole = Span(min(start, before.start("sql")), len(text.rstrip().removesuffix(";")))
    return Unsupported(message, span, fix=Fix("Unwrap it", (Edit(whole, cypher),)))
