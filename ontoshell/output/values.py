"""How one value is written: in Cypher's notation for people, and as JSON for programs."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import orjson

from ontoshell.model.values import Node, Path, Point, Relationship, Temporal, Value
from ontoshell.output.text import visible


def float_text(number: float) -> str:
    if math.isfinite(number):
        return repr(number)
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


class Notation(NamedTuple):
    """Cypher's way to write values, in which shells differ only on the scalars."""

    string: Callable[[str], str]
    number: Callable[[float], str]
    keyword: Callable[[str], str]

    def write(self, value: Value) -> str:
        match value:
            case str():
                return self.string(value)
            case None:
                return self.keyword("null")
            case bool():
                return self.keyword("true" if value else "false")
            case int():
                return str(value)
            case float():
                return self.number(value)
            case Temporal():
                return value.text
            case Point():
                return f"point({self._map(value.fields)})"
            case Node():
                return f"({self._element(value.labels, value.properties)})"
            case Relationship():
                return f"[{self._element((value.type,), value.properties)}]"
            case Path():
                return self._path(value)
            case dict():
                return self._map(value)
        return f"[{', '.join(map(self.write, value))}]"

    def _map(self, entries: Mapping[str, Value]) -> str:
        return "{" + ", ".join(f"{_name(key)}: {self.write(value)}" for key, value in entries.items()) + "}"

    def _element(self, labels: tuple[str, ...], properties: Mapping[str, Value]) -> str:
        names = "".join(f":{_name(label)}" for label in labels)
        return f"{names} {self._map(properties)}".lstrip() if properties else names

    def _path(self, path: Path) -> str:
        parts = [self.write(node) for node in path.nodes[:1]]
        for before, step, after in zip(path.nodes, path.relationships, path.nodes[1:], strict=False):
            arrow = "-{}->" if step.start == before.id else "<-{}-"
            parts += [arrow.format(self.write(step)), self.write(after)]
        return "".join(parts)


def _name(name: str) -> str:
    return name if name.isidentifier() else f"`{name.replace('`', '``')}`"


def _single_quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


_CYPHER = Notation(_single_quoted, float_text, str.lower)


def literal(value: Value) -> str:
    """Safe, and on one line."""
    return visible(_CYPHER.write(value))


def cell_text(value: Value) -> str:
    """Like `literal`, but a string has no quotes unless it could be taken for null or for padding."""
    if type(value) is str and value and value != "null" and value[0] != " " and value[-1] != " ":
        return visible(value)
    return literal(value)


def json_ready(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become their names: null would pass for a missing value."""
    match value:
        case float() if not math.isfinite(value):
            return float_text(value)
        case int() if not -(2**63) <= value < 2**63:
            return orjson.Fragment(str(value))
        case list() | tuple():
            return [json_ready(item) for item in value]
        case dict():
            return {key: json_ready(item) for key, item in value.items()}
        case Temporal():
            return value.text
        case Point():
            return value.fields
        case Node() | Relationship() | Path():
            return {field: json_ready(getattr(value, field)) for field in value.__match_args__}
    return value


def json_text(value: Any, indent: bool = False) -> str:
    return orjson.dumps(json_ready(value), option=orjson.OPT_INDENT_2 if indent else None).decode()
