"""What is known of an expression's values beforehand: what Cypher means, and how the extension holds it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from ontoshell.model.values import Node, Path, Point, Relationship, Temporal, Value

ANY = frozenset({"ANY"})
BOOLEAN = frozenset({"BOOLEAN"})
INTEGER = frozenset({"INTEGER"})
FLOAT = frozenset({"FLOAT"})
STRING = frozenset({"STRING"})
LIST = frozenset({"LIST"})
MAP = frozenset({"MAP"})
NODE = frozenset({"NODE"})
RELATIONSHIP = frozenset({"RELATIONSHIP"})
DATETIME = frozenset({"DATETIME"})
PATH = frozenset({"PATH"})  # of single hops only
LONG_PATH = frozenset({"LONG PATH"})  # with a variable-length hop
HOPS = frozenset({"HOPS"})  # the variable of a variable-length hop
NUMBER = INTEGER | FLOAT
ELEMENT = NODE | RELATIONSHIP
ID_LISTS = PATH | LONG_PATH | HOPS

# Beside its properties, in the same JSON object.
RESERVED_KEYS = ("_id", "_type", "_src", "_dst")
LONGEST_KEY = 61  # bytes: what a column's name has room for


class _FloatAsInteger(int):
    pass


_KINDS: dict[type, str] = {
    _FloatAsInteger: "INTEGER",
    bool: "BOOLEAN",
    int: "INTEGER",
    float: "FLOAT",
    str: "STRING",
    list: "LIST",
    dict: "MAP",
    Point: "MAP",  # It is refused when the parameters are sent.
    Node: "NODE",
    Relationship: "RELATIONSHIP",
    Path: "PATH",
}


class Form(Enum):
    """How the SQL of a read holds a value."""

    NATIVE = "in the SQL type that fits it"
    TYPED = "the same, and the other side of an operator is cast to that type"
    TEXT = "printed as text, whatever it is"
    JSON = "as jsonb, as is all that crosses WITH or UNWIND"
    DECIMAL = "an integer held as a decimal"


class Shape(NamedTuple):
    kinds: frozenset[str] = ANY  # what Cypher means; empty if it is always null
    nullable: bool = True
    form: Form = Form.NATIVE
    values: tuple[Value, ...] | None = None  # where known, each value as the extension sees it, in order
    arrives: frozenset[str] | None = None  # the kinds that a write sees, where they differ from `kinds`
    item: Shape | None = None  # of a list
    fields: Mapping[str, Shape] | None = None  # of a map
    types: tuple[str, ...] = ()  # that a node or relationship may have
    label: str | None = None  # the one name through which its properties are read as columns
    hollow: bool = False  # its null is not SQL's: `{}` for an element, JSON's null out of a list
    aggregate: str | None = None  # the function, of a column that is nothing but one call of it

    @property
    def seen_as(self) -> frozenset[str]:
        return self.arrives or self.kinds

    def within(self, kinds: frozenset[str]) -> bool:
        """Whether it has a value at times, and then always one of these kinds."""
        return bool(self.kinds) and self.kinds <= kinds


UNKNOWN = Shape()
NULL = Shape(frozenset(), values=(None,))
# What a reported expression goes on as. It fits everywhere, so that one fault gives one finding.
REPORTED = Shape(frozenset(), nullable=False)


def kind_of(value: Value) -> str:
    if isinstance(value, Temporal):
        return "DATE" if value.kind == "date" else "DATETIME"
    return _KINDS[type(value)]


def of_values(values: Sequence[Value], form: Form = Form.NATIVE) -> Shape:
    kinds = frozenset([kind_of(value) for value in values if value is not None])
    shape = Shape(kinds, None in values, form, tuple(values))
    if kinds & INTEGER and _FloatAsInteger in (classes := set(map(type, values))):
        return shape._replace(kinds=(kinds if int in classes else kinds - INTEGER) | FLOAT, arrives=kinds)
    return shape


def through_sql(value: Value) -> Value:
    """A float that is large enough to be printed with an exponent comes back from jsonb as an integer."""
    if type(value) is dict:
        return {key: through_sql(entry) for key, entry in value.items()}
    if type(value) is list:
        return list(map(through_sql, value))
    return _FloatAsInteger(value) if type(value) is float and 1e16 <= abs(value) < math.inf else value


def item_of(shape: Shape) -> Shape:
    if shape.item is not None:
        return shape.item
    if shape.values is not None:
        return of_values([item for value in shape.values if isinstance(value, list) for item in value])
    return Shape(nullable=shape.kinds != LIST) if shape.kinds else REPORTED


def field_of(shape: Shape, key: str) -> Shape:
    if shape.fields is not None:
        return shape.fields.get(key, NULL)
    if shape.values is not None:
        return of_values([value.get(key) if isinstance(value, dict) else None for value in shape.values])
    return UNKNOWN if shape.kinds else REPORTED


def entries_of(shape: Shape) -> Mapping[str, Shape] | None:
    """What a map holds under each key that it ever has."""
    if shape.fields is not None or shape.values is None or not shape.kinds <= MAP:
        return shape.fields
    columns: dict[str, list[Value]] = {}
    for value in shape.values:
        if isinstance(value, dict):
            for key, entry in value.items():
                columns.setdefault(key, []).append(entry)
    return {key: of_values(column) for key, column in columns.items()}


def sure_keys(shape: Shape) -> set[str]:
    """The keys that a map has in every row."""
    keys = set(entries_of(shape) or ())
    return keys.intersection(*(row for row in shape.values or () if isinstance(row, dict)))


def either(shapes: Sequence[Shape]) -> Shape:
    """The shape of a value that comes from any one of these."""
    if len(shapes) == 1:
        return shapes[0]
    known = all(shape.values is not None for shape in shapes)
    items = [item_of(shape) for shape in shapes if shape.kinds & LIST]
    maps = [shape for shape in shapes if shape.kinds & MAP]
    fields = None
    if maps and all(shape.fields is not None for shape in maps):
        keys = dict.fromkeys(key for shape in maps for key in shape.fields or ())
        fields = {key: either([field_of(shape, key) for shape in maps]) for key in keys}
    kinds = frozenset[str]().union(*(shape.kinds for shape in shapes))
    arrives = frozenset[str]().union(*(shape.seen_as for shape in shapes))
    return Shape(
        kinds,
        any(shape.nullable for shape in shapes),
        values=tuple(value for shape in shapes for value in shape.values or ()) if known else None,
        arrives=None if arrives == kinds else arrives,
        item=either(items) if items else None,
        fields=fields,
        types=tuple(dict.fromkeys(name for shape in shapes for name in shape.types)),
        hollow=any(shape.hollow for shape in shapes),
    )


def in_words(kinds: frozenset[str]) -> str:
    words = {"INTEGER": "an integer", "STRING": "text", "ANY": "a value of unknown type"}
    return " or ".join(sorted(words.get(kind, f"a {kind.lower()}") for kind in kinds)) or "null"
