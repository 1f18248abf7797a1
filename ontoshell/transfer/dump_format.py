"""The `jsonl` dump: one JSON object on each line. docs/moving-data.md describes it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import orjson

from ontoshell.model.changes import Element
from ontoshell.model.values import Node, Point, Temporal, TemporalKind, Value
from ontoshell.output.values import float_text
from ontoshell.store.reading import Index
from ontoshell.store.writing import Declaration, WriteStore

FORMAT = "ontoshell-dump"
VERSION = 1

_PLAIN = frozenset({str, int, bool})
_TEMPORAL_TAGS = {f"${kind}": kind for kind in get_args(TemporalKind)}


class Outline(NamedTuple):
    """All of a graph but its elements."""

    graph: str
    engine: str
    indexes: Sequence[Index]
    declarations: Sequence[Declaration]
    supertypes: Mapping[str, Sequence[str]]  # of each label that has some

    def all_labels(self, labels: Sequence[str]) -> tuple[str, ...]:
        """For a reader that knows no subtypes: it then finds a node under the same labels."""
        return tuple(
            dict.fromkeys([*labels, *(up for each in labels for up in self.supertypes.get(each, ()))])
        )


def write_jsonl(outline: Outline, store: WriteStore, notices: list[str]) -> Iterator[tuple[bytes, int]]:
    header = {"format": FORMAT, "version": VERSION, "graph": outline.graph, "engine": outline.engine}
    top = [{"type": "header", **header, "supertypes": outline.supertypes}]
    top += [{"type": "declaration", "declaration": each} for each in outline.declarations]
    top += [
        {"type": "index", **{name: getattr(each, name) for name in INDEX_FIELDS}} for each in outline.indexes
    ]
    yield b"".join(map(_line, top)), 0
    totals = {"nodes": 0, "relationships": 0}
    for name, fetch in (("nodes", store.all_nodes), ("relationships", store.all_relationships)):
        for batch in fetch():
            totals[name] += len(batch)
            yield b"".join(_line(_record(each)) for each in batch), len(batch)
    yield _line({"type": "end", **totals}), 0


INDEX_FIELDS = (
    "name",
    "label",
    "properties",
    "on_relationships",
    "unique",
    "required",
    "kind",
    "value_type",
    "more_labels",
    "config",
)


def _line(record: Mapping[str, Any]) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _record(element: Element) -> dict[str, Any]:
    properties = _tagged_entries(element.properties)
    if isinstance(element, Node):
        return {"type": "node", "id": element.id, "labels": element.labels, "properties": properties}
    ends = {"start": element.start, "end": element.end}
    return {"type": "relationship", "id": element.id, "label": element.type, **ends, "properties": properties}


def _tagged_entries(entries: Mapping[str, Value]) -> dict[str, Any]:
    return {key: value if type(value) in _PLAIN else _tagged(value) for key, value in entries.items()}


def _tagged(value: Value) -> Any:
    """What JSON lacks is an object with one key. A map is one too, so that none can be taken for those."""
    match value:
        case float() if not math.isfinite(value):
            return {"$float": float_text(value)}
        case Temporal():
            return {f"${value.kind}": value.text}
        case Point():
            return {"$point": value.fields}
        case list():
            return list(map(_tagged, value))
        case dict():
            return {"$map": _tagged_entries(value)}
    return value


def untagged_entries(entries: Mapping[str, Any]) -> dict[str, Value]:
    return {key: value if type(value) in _PLAIN else _untagged(value) for key, value in entries.items()}


def _untagged(value: Any) -> Any:
    """It raises ValueError, KeyError or TypeError on what `_tagged` never gives."""
    if isinstance(value, list):
        return list(map(_untagged, value))
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "$point":
        return Point.from_fields(content)
    if tag == "$map":
        return untagged_entries(content)
    return float(content) if tag == "$float" else Temporal(_TEMPORAL_TAGS[tag], str(content))
