"""The extension's small replies as our own types, and our parameters as its one JSON argument."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from psycopg.errors import Diagnostic

from ontoshell.cypher.facts import clause_names, is_write
from ontoshell.engines.ontological.preparing import Prepared
from ontoshell.engines.ontological.refusals import syntax_error
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.results import Check, EngineVerdict
from ontoshell.model.values import Node, Parameters, Path, Point, Relationship, Temporal, Value

_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|(\$1)\b""")
# Its advice takes our code for the same fault, so that one waiver serves on every engine.
_ADVICE_CODES = (("cartesian", "cartesian-product"), ("cost", "too-costly"), ("rows", "too-many-rows"))


def decode_check(reply: Mapping[str, Any], prepared: Prepared) -> Check:
    if not reply["ok"]:
        return Check(error=syntax_error(str(reply["error"]), prepared))
    if prepared.statement is None:
        named = reply.get("clauses")  # a count on the first builds
        return Check(tuple(map(str, named)) if isinstance(named, list) else (), bool(reply["write"]))
    # The server looks for a write in the first branch of a UNION only.
    return Check(clause_names(prepared.statement), bool(reply["write"]) or is_write(prepared.statement))


def decode_estimate(reply: Mapping[str, Any]) -> EngineVerdict | None:
    if "error" in reply:
        return None
    would_run = bool(reply.get("would_run", True))
    advice = reply.get("advice") or (() if would_run else ("do not run this.",))
    return EngineVerdict(
        tuple(_advice_finding(str(each), would_run) for each in advice),
        float(reply.get("estimated_rows") or 0),
        float(reply.get("estimated_cost") or 0),
    )


def _advice_finding(advice: str, would_run: bool) -> Finding:
    code = next((code for word, code in _ADVICE_CODES if word in advice.lower()), "engine-advice")
    severity = Severity.HINT if would_run else Severity.WARNING
    return Finding(code, severity, f"Ontological's own estimate says: {advice}")


def decode_counters(reply: Mapping[str, Any]) -> dict[str, int]:
    return {name: count for name, count in reply.items() if type(count) is int and count}


def is_noise(notice: Diagnostic) -> bool:
    """PostgreSQL's own remarks on the extension's DDL, such as that a view to be dropped doesn't exist."""
    from_postgres = (notice.source_file or "").endswith(".c") and notice.source_function != "exec_stmt_raise"
    return from_postgres and notice.severity_nonlocalized == "NOTICE"


def bound(sql: str, parameters: str) -> tuple[str, tuple[str, ...]]:
    """The compiled SQL as a client can run it: `$1` gets its type, and is bound only if it is used."""
    typed = _PLACEHOLDER.sub(lambda found: "$1::jsonb" if found[1] else found[0], sql)
    return typed, (parameters,) if typed != sql else ()


def encode_parameters(names: Iterable[str], parameters: Parameters) -> str:
    """The extension would take a missing parameter for null."""
    chosen = {}
    for name in names:
        if name not in parameters:
            raise StatementError(f"${name} has no value. Give it one with :param.", kind="MissingParameter")
        chosen[name] = parameters[name]
    return to_json(chosen)


def to_json(value: Value) -> str:
    try:
        return orjson.dumps(_plain(value)).decode()
    except orjson.JSONEncodeError as error:
        raise Unsupported(f"Ontological can't take this value: {error}.") from None


def _plain(value: Value) -> object:
    match value:
        case str() if "\0" in value:
            raise Unsupported("Ontological can't take a string that holds a NUL character.")
        case float() if not math.isfinite(value):
            raise Unsupported(f"Ontological can't take the number {value}, as JSON has no way to write it.")
        case float() if abs(value) >= 1e15:
            return orjson.Fragment(f"{value:.1f}")  # jsonb would turn 1e16 into an integer
        case list():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(entry) for key, entry in value.items()}
        case Temporal():
            return value.text
        case Point():
            raise Unsupported("Ontological has no points. Pass the coordinates, or use exact mode.")
        case Node() | Relationship() | Path():
            raise Unsupported(
                "Ontological can't take a node, relationship or path as a parameter. Pass its id."
            )
    return value
