"""AGE's value type as text, which is JSON with bare NaN and infinities, and suffixes such as `::vertex`."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import orjson

from ontoshell.compiler.values.codec import checked_integer, checked_text
from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Node, Parameters, Path, Relationship, Row, Temporal, Value

UNLABELLED = "_ag_label_vertex"

# An atomic group, as before Python 3.11.5 a possessive repeat mishandles the lookahead.
_UP_TO_A_SUFFIX = re.compile(r'((?>(?:[^":]++|"(?:[^"\\]++|\\.)*+"|:(?!:))*))(?:::(\w+)|\Z)')
_KIND = "\ud800"  # half a surrogate pair, which no key in PostgreSQL can be
_MARKS = {"vertex": r',"\ud800":"vertex"}', "edge": r',"\ud800":"edge"}', "path": r',"\ud800"]'}


def decode(text: bytes | str) -> Any:
    """A `::numeric` becomes an integer or a float."""
    text = text.decode() if isinstance(text, bytes) else text
    if "::" not in text:
        with suppress(orjson.JSONDecodeError):  # It refuses NaN and the infinities.
            return orjson.loads(text)
    value = json.loads(_UP_TO_A_SUFFIX.sub(_marked, text), object_hook=_element)
    return _with_paths(value) if "]::path" in text else value


def decode_rows(rows: Sequence[Sequence[bytes | None]]) -> list[Row]:
    """One parse for the whole batch."""
    lists = (b"[%b]" % b",".join([cell or b"null" for cell in row]) for row in rows)
    return list(map(tuple, decode(b"[%b]" % b",".join(lists))))


def _marked(found: re.Match[str]) -> str:
    mark = _MARKS.get(found[2])
    return found[1][:-1] + mark if mark else found[1]


def _element(fields: dict[str, Any]) -> Any:
    match fields.get(_KIND):
        case "vertex":
            labels = () if fields["label"] in ("", UNLABELLED) else (fields["label"],)
            return Node(fields["id"], labels, fields["properties"])
        case "edge":
            ends = fields["start_id"], fields["end_id"]
            return Relationship(fields["id"], fields["label"], *ends, fields["properties"])
    return fields


def _with_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_paths(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if value and value[-1] == _KIND:
        return Path(tuple(value[:-1:2]), tuple(value[1:-1:2]))
    return list(map(_with_paths, value))


def encode(value: Value) -> str:
    match value:
        case str():
            return orjson.dumps(checked_text(value)).decode()
        case None | bool():
            return json.dumps(value)
        case int():
            return str(checked_integer(value))
        case float():
            return repr(value) if math.isfinite(value) else json.dumps(value)
        case dict():
            return "{" + ",".join(f"{encode(key)}:{encode(item)}" for key, item in value.items()) + "}"
        case Node():
            label = value.labels[0] if value.labels else ""
            return encode({"id": value.id, "label": label, "properties": value.properties}) + "::vertex"
        case Relationship():
            fields: dict[str, Value] = {"id": value.id, "label": value.type, "end_id": value.end}
            return encode(fields | {"start_id": value.start, "properties": value.properties}) + "::edge"
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return encode([value.nodes[0], *(element for step in steps for element in step)]) + "::path"
        case Temporal():
            raise Unsupported(f"AGE has no {value.kind} values. Use a string, such as '{value.text}'.")
        case list() | tuple():
            return f"[{','.join(map(encode, value))}]"
    raise Unsupported(f"AGE has no {type(value).__name__.lower()} values.")


def encode_parameters(names: Iterable[str], parameters: Parameters) -> str:
    """AGE itself would take a missing one for null."""
    for name in names:
        if name not in parameters:
            raise StatementError(f"No value for ${quote_name(name)}.", kind="MissingParameter")
    return encode({name: parameters[name] for name in names})
