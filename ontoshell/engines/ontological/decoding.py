"""Rows as the extension prints them, turned into values. JSON loses the point of 2.0 and the type of a date
or a vector, so those are restored from the catalogue and from what is known of each column.
"""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import orjson

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.paths import MARK
from ontoshell.engines.ontological.preparing import MOST_COLUMNS, key_of
from ontoshell.engines.ontological.shapes import (
    ELEMENT,
    FLOAT,
    INTEGER,
    LIST,
    MAP,
    RESERVED_KEYS,
    UNKNOWN,
    Form,
    Shape,
)
from ontoshell.model.values import Node, Path, Relationship, Row, Temporal, Value
from ontoshell.postgres.streaming import RawRow

Restorer: TypeAlias = Callable[[Any], Any]


def _float(value: Any) -> Any:
    return float(value) if type(value) is int or value in ("NaN", "Infinity", "-Infinity") else value


def _integer(value: Any) -> Any:
    return int(value) if type(value) is float and value.is_integer() else value


def _vector(value: Any) -> Any:
    return list(map(_float, orjson.loads(value))) if type(value) is str and value.startswith("[") else value


def _date(value: Any) -> Any:
    return Temporal("date", value) if type(value) is str else value


def _datetime(value: Any) -> Any:
    return Temporal("datetime", value.replace(" ", "T")) if type(value) is str else value


_BY_KIND: dict[str, Restorer] = {"FLOAT": _float, "VECTOR": _vector, "DATE": _date, "DATETIME": _datetime}


def restorer(shape: Shape) -> Restorer | None:
    """None where the JSON value is already right."""
    if shape.aggregate in ("collect", "sum"):
        # Both give null for no values, and collect() keeps nulls.
        restore = restorer(shape._replace(aggregate=None)) or (lambda value: value)
        if shape.aggregate == "sum":
            return lambda value: 0 if value is None else restore(value)
        return lambda value: [item for item in restore(value or []) if item is not None]
    if shape.form is Form.TEXT and shape.values is not None and len(shape.values) == 1:
        parameter = shape.values[0]
        return lambda _: parameter
    if shape.within(ELEMENT):
        return lambda value: value or None
    if shape.kinds == INTEGER:
        return _integer if shape.arrives == FLOAT else None
    if shape.kinds == LIST and shape.item and (each := restorer(shape.item._replace(values=None))):
        return lambda value: list(map(each, value)) if type(value) is list else value
    if shape.kinds == MAP and shape.fields:
        found = ((key, restorer(field._replace(values=None))) for key, field in shape.fields.items())
        if fields := {key: restore for key, restore in found if restore}:
            return lambda value: _restored(value, fields) if type(value) is dict else value
    return _BY_KIND.get(next(iter(shape.kinds))) if len(shape.kinds) == 1 else None


def _restored(entries: dict[str, Any], restorers: Mapping[str, Restorer]) -> dict[str, Any]:
    for key in restorers.keys() & entries.keys():
        entries[key] = restorers[key](entries[key])
    return entries


class RowDecoder:
    """A raw row is the extension's JSON object and, where it holds paths, the list of their elements."""

    def __init__(
        self,
        columns: Sequence[str],
        shapes: Mapping[str, Shape],
        catalogue: Catalogue,
        *,
        packed: bool = False,
    ) -> None:
        self.columns = tuple(columns)
        self._keys = [key_of(column) for column in columns]
        self._packed = packed
        self._catalogue = catalogue
        found = enumerate(restorer(shapes.get(column, UNKNOWN)) for column in columns)
        self._restorers = [(index, restore) for index, restore in found if restore]
        self._properties: dict[str, dict[str, Restorer]] = {}
        self._elements: dict[int, Any] = {}

    def learn_columns(self, batch: Sequence[RawRow]) -> None:
        """Where nothing told the columns beforehand, the first row does."""
        if batch and not self.columns:
            self._keys = sorted(orjson.loads(batch[0][0] or b"{}"))
            self.columns = tuple(self._keys)

    def decode(self, batch: Sequence[RawRow]) -> Sequence[Row]:
        # One parse for the whole batch, and no Python call for a row of scalars: exports depend on it.
        text = b"[" + b",".join(map(itemgetter(0), batch)) + b"]"
        rows = self._cells(orjson.loads(text))
        if b'"_id"' in text or b'"_ontoshell"' in text:
            listed = (orjson.loads(row[1]) for row in batch if len(row) > 1 and row[1])
            self._elements = {found["_id"]: self._value(found) for each in listed for found in each if found}
            rows = [[self._value(cell) for cell in row] for row in rows]
        if not self._restorers:
            return rows
        columns: list[Any] = list(zip(*rows, strict=True))
        for index, restore in self._restorers if rows else ():
            columns[index] = map(restore, columns[index])
        return list(zip(*columns, strict=True))

    def _cells(self, objects: list[dict[str, Any]]) -> Sequence[Sequence[Any]]:
        if self._packed:
            lists = [str(number) for number in range(-(-len(self._keys) // MOST_COLUMNS))]
            return [[cell for key in lists for cell in row[key]] for row in objects]
        try:
            if len(self._keys) > 1:
                return list(map(itemgetter(*self._keys), objects))
        except KeyError:
            pass  # A statement that our parser can't read may name its columns otherwise than announced.
        return [tuple(map(row.get, self._keys)) for row in objects]

    def _value(self, raw: Any) -> Value:
        if type(raw) is list:
            return [self._value(item) for item in raw]
        if type(raw) is not dict:
            return raw  # type: ignore[no-any-return]
        if MARK in raw:
            return self._marked(raw[MARK], raw["ids"], raw.get("first"))
        if raw.get("_path") is True:
            nodes, relationships = (tuple(map(self._value, raw[key])) for key in ("nodes", "relationships"))
            return Path(nodes, relationships)  # type: ignore[arg-type]
        if type(raw.get("_id")) is int and type(raw.get("_type")) is str:
            return self._element(raw)
        return {key: self._value(entry) for key, entry in raw.items()}

    def _element(self, raw: dict[str, Any]) -> Node | Relationship:
        name = raw["_type"]
        if name not in self._properties:
            columns = self._catalogue.columns(name).items()
            self._properties[name] = {key: _BY_KIND[c.kind] for key, c in columns if c.kind in _BY_KIND}
        present = {key: value for key, value in raw.items() if value is not None and key not in RESERVED_KEYS}
        properties = _restored(present, self._properties[name])
        if "_src" in raw and "_dst" in raw:
            return Relationship(raw["_id"], name, raw["_src"], raw["_dst"], properties)
        return Node(raw["_id"], self._catalogue.lineage(name), properties)

    def _marked(self, view: str, ids: Any, first: int | None) -> Value:
        path = self._value(ids)
        if isinstance(path, list):
            steps = [step for hop in path for step in (hop if isinstance(hop, list) else [hop])]
            if None in steps:
                return None  # OPTIONAL MATCH found nothing
            hops: list[Any] = [self._elements.get(step) if type(step) is int else step for step in steps]
            if view == "relationships" and None not in hops:
                return hops
            if first is None:
                return None
            if None in hops or first not in self._elements:
                return steps  # deleted by this statement, so only the ids are left
            nodes = [self._elements[first]]
            for hop in hops:
                nodes.append(self._elements[hop.end if hop.start == nodes[-1].id else hop.start])
            path = Path(tuple(nodes), tuple(hops))
        if not isinstance(path, Path) or view == "path":
            return path
        return list(path.nodes) if view == "nodes" else list(path.relationships)
