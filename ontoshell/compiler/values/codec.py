"""How a Cypher value is written in jsonb, and read back. docs/values.md describes the format.

The format is chosen so that jsonb's own equality is Cypher's equivalence, and its order of numbers is
Cypher's. sql/1_core.sql writes the same format on the server.
"""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import orjson

from ontoshell.compiler.values.kinds import Type
from ontoshell.compiler.values.temporal_text import temporal_fields
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Path, Point, Relationship, Row, Temporal, Value

TAG = "\x01"
POINT_MARK = '{"\\u0001":"point"'  # how `encode` begins a point; in a string, the quotes would be escaped
_INFINITY = "1" + "0" * 400 + ".0"
_NEGATIVE_ZERO = "0." + "0" * 20
_TAG_BYTES = b'"\\u0001":'
_NEGATIVE_ZERO_BYTES = _NEGATIVE_ZERO.encode()


def checked_text(text: str) -> str:
    if "\0" in text:
        raise StatementError(
            "PostgreSQL cannot hold the NUL character (\\u0000) in a string.", kind="InvalidArgumentValue"
        )
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            raise StatementError(
                "A string holds half of a surrogate pair, which is not a character.",
                kind="InvalidArgumentValue",
            ) from None
    return text


def checked_key(key: str) -> str:
    if key == TAG:
        raise StatementError("The key \\u0001 is reserved. Choose another.", kind="InvalidArgumentValue")
    return checked_text(key)


def checked_integer(number: int) -> int:
    if not -(2**63) <= number < 2**63:
        raise StatementError(f"The integer {number} does not fit in 64 bits.", kind="IntegerOverflow")
    return number


def encode(value: Value) -> str:
    """The value as JSON text. A null that stands alone should be SQL's NULL instead."""
    match value:
        case str():
            return orjson.dumps(checked_text(value)).decode()
        case bool():
            return "true" if value else "false"
        case int():
            return str(checked_integer(value))
        case float():
            return _encode_float(value)
        case None:
            return "null"
        case dict():
            return _object({checked_key(key): item for key, item in value.items()})
        case Node():
            labels: list[Value] = list(value.labels)
            return _object({TAG: "node", "id": value.id, "labels": labels, "properties": value.properties})
        case Relationship():
            ends = {"start": value.start, "end": value.end}
            return _object(
                {TAG: "relationship", "id": value.id, "type": value.type, "properties": value.properties}
                | ends
            )
        case Path():
            return _object({TAG: "path", "nodes": [*value.nodes], "relationships": [*value.relationships]})
        case Point():
            return _object({TAG: "point", "srid": value.srid, "xyz": [*value.coordinates]})
        case Temporal():
            return json.dumps({TAG: value.kind, **temporal_fields(value)})
    return f"[{','.join(map(encode, value))}]"


def _object(entries: dict[str, Any]) -> str:
    return "{" + ",".join(f"{encode(key)}:{encode(item)}" for key, item in entries.items()) + "}"


def _encode_float(number: float) -> str:
    if math.isnan(number):
        return _object({TAG: "nan"})
    if math.isinf(number):
        return _INFINITY if number > 0 else f"-{_INFINITY}"
    if number == 0:
        return _NEGATIVE_ZERO if math.copysign(1, number) < 0 else "0.0"
    if 2**53 <= abs(number) <= 2**63:
        return f"{int(number)}.0"  # Exact digits, since it may be compared with an integer.
    digits = format(Decimal(repr(number)), "f")
    return digits if "." in digits else f"{digits}.0"


def decode(text: bytes | str | None) -> Value:
    if text is None:
        return None
    value: Value = _decode_document(text.encode() if isinstance(text, str) else text)
    return value


def _decode_document(document: bytes) -> Any:
    if _TAG_BYTES not in document and _NEGATIVE_ZERO_BYTES not in document:
        with suppress(orjson.JSONDecodeError):  # It refuses the infinities.
            return orjson.loads(document)
    parse_float = _parse_float if _NEGATIVE_ZERO_BYTES in document else None
    return json.loads(document, object_hook=_revive, parse_float=parse_float)


def _parse_float(digits: str) -> float:
    return -0.0 if digits == _NEGATIVE_ZERO else float(digits)


def _revive(fields: dict[str, Any]) -> Value:
    match fields.get(TAG):
        case None:
            return fields
        case "node" if fields["labels"] is None:  # Another session deleted it between two steps of a write.
            return Node(fields["id"], (), {})
        case "relationship" if fields["type"] is None:
            return Relationship(fields["id"], "", -1, -1, {})
        case "node":
            return Node(fields["id"], tuple(fields["labels"]), fields["properties"])
        case "relationship":
            return Relationship(
                fields["id"], fields["type"], fields["start"], fields["end"], fields["properties"]
            )
        case "path":
            return Path(tuple(fields["nodes"]), tuple(fields["relationships"]))
        case "point":
            return Point(fields["srid"], tuple(fields["xyz"]))
        case "nan":
            return math.nan
        case kind:
            return Temporal(kind, fields["text"])


_Cells = Sequence[bytes | None]


def _decode_jsonb_column(cells: _Cells) -> list[Value]:
    """One parse for the whole column, which is several times as fast as one for each cell."""
    values: list[Value] = _decode_document(_as_list(cells))
    return values


def _decode_entity_column(cells: _Cells) -> list[Value]:
    """Most hold no tag but their own, and then only the top level needs reviving."""
    document = _as_list(cells)
    if document.count(_TAG_BYTES) == len(cells) - cells.count(None) and _NEGATIVE_ZERO_BYTES not in document:
        with suppress(orjson.JSONDecodeError):
            return [fields and _revive(fields) for fields in orjson.loads(document)]
    return _decode_jsonb_column(cells)


def _as_list(cells: _Cells) -> bytes:
    return b"[%b]" % b",".join([cell or b"null" for cell in cells])


_COLUMN_DECODERS: dict[Type, Callable[[_Cells], list[Value]]] = {
    Type.BOOLEAN: lambda cells: [None if cell is None else cell == b"t" for cell in cells],
    Type.FLOAT: lambda cells: [None if cell is None else float(cell) for cell in cells],
    Type.STRING: lambda cells: [None if cell is None else cell.decode() for cell in cells],
    Type.NODE: _decode_entity_column,
    Type.RELATIONSHIP: _decode_entity_column,
}


def row_decoder(types: Sequence[Type]) -> Callable[[Sequence[_Cells]], list[Row]]:
    """A decoder for batches of rows in PostgreSQL's text format, each column being of its type's SQL type."""
    decoders = [_COLUMN_DECODERS.get(type_, _decode_jsonb_column) for type_ in types]

    def decode_rows(rows: Sequence[_Cells]) -> list[Row]:
        if not decoders:
            return [() for _ in rows]
        columns = zip(decoders, zip(*rows, strict=True), strict=False)
        return list(zip(*(decoder(cells) for decoder, cells in columns), strict=True))

    return decode_rows
