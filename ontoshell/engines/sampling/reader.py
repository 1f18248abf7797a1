"""A graph as one sample sees it. Whatever it has read, it keeps until the sample ends."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ontoshell.compiler.values.codec import decode
from ontoshell.engines.sampling.adjacency import Adjacency
from ontoshell.engines.sampling.budget import Budget
from ontoshell.engines.sampling.comparisons import Comparison, has_id, property_of
from ontoshell.engines.sampling.scans import Scan, Scanner
from ontoshell.model.values import Value
from ontoshell.sql.tree import Sql, commas, raw, separated
from ontoshell.store.reading import End, ReadStore, Table

_LARGEST_VALUE = 4000  # bytes


class Element:
    """A node, or with `ends`, a relationship. One that the statement would create has a negative id.

    `properties` has the keys that the statement names, apart from those whose values are too large to fetch.
    """

    __slots__ = ("ends", "id", "labels", "properties", "tables")

    def __init__(self, id_: int, tables: Sequence[Table] = (), ends: tuple[int, int] | None = None) -> None:
        self.id, self.tables, self.ends = id_, tables, ends
        self.labels: Sequence[str] = ()  # or its type
        self.properties: dict[str, Value] | None = None  # None until it is loaded


class GraphReader:
    def __init__(self, budget: Budget, store: ReadStore, keys: Sequence[str]) -> None:
        self.budget, self.store = budget, store
        self.scanner = Scanner(budget, store.ids)
        self._keys = keys
        self._nodes: dict[int, Element] = {}
        self._relationships: dict[int, Element] = {}
        self._homes: dict[int, tuple[Table]] = {}
        self._adjacencies: dict[tuple[str, End], Adjacency] = {}
        self._scans: dict[object, Scan] = {}
        self._members: dict[str, set[int] | None] = {}

    def node(self, id_: int) -> Element:
        return self._nodes.get(id_) or self._nodes.setdefault(id_, Element(id_))

    def relationship(self, id_: int, table: Table, start: int, end: int) -> Element:
        if (found := self._relationships.get(id_)) is None:
            # One tuple for all of a table's, by which `load` tells them together.
            tables = self._homes.get(id(table)) or self._homes.setdefault(id(table), (table,))
            found = self._relationships[id_] = Element(id_, tables, (start, end))
        return found

    def node_tables(self, labels: Sequence[str]) -> Sequence[Table]:
        """Those of the nodes that have any of these labels, or with none, of every node."""
        tables = self.store.node_tables
        return _distinct(table for label in labels for table in tables(label)) if labels else tables()

    def relationship_tables(self, types: Sequence[str]) -> Sequence[Table]:
        tables = self.store.relationship_tables
        return _distinct(table for type_ in types for table in tables(type_)) if types else tables()

    def adjacencies(self, types: Sequence[str], ends: Sequence[End]) -> list[Adjacency]:
        tables, found = self.relationship_tables(types), []
        for table, size in zip(tables, self.budget.sizes(tables), strict=True):
            for end in ends if size.pages else ():
                new = Adjacency(self.budget, self.store.ids, table, end)
                found.append(self._adjacencies.setdefault((table.relation, end), new))
        return found

    def scan(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison] = (), *, with_ends: bool = False
    ) -> Scan:
        key = ([table.relation for table in tables], comparisons)
        if (text := repr(key)) not in self._scans:  # by its text, as True equals 1
            self._scans[text] = self.scanner.scan(tables, list(comparisons), with_ends=with_ends)
        return self._scans[text]

    def members(self, label: str) -> set[int] | None:
        """The ids of a label that is small enough to be read whole."""
        if label not in self._members:
            tables = self.node_tables([label])
            scan = self.scan(tables) if self.budget.share_to_scan(tables) == 1 else None
            self._members[label] = {*scan.ids} if scan and scan.is_whole else None
        return self._members[label]

    def load(self, elements: Iterable[Element], among: Sequence[Table] | None = None) -> bool:
        """Their labels and properties. With `among`, only if they are there. Gives whether it could look."""
        waiting: dict[tuple[str, ...], tuple[Sequence[Table], dict[int, Element]]] = {}
        places: dict[int, dict[int, Element]] = {}
        for element in elements:
            if element.properties is None and element.id >= 0:
                tables = element.tables if among is None else among
                if (place := places.get(id(tables))) is None:
                    key = tuple(table.relation for table in tables)
                    place = places[id(tables)] = waiting.setdefault(key, (tables, {}))[1]
                place[element.id] = element
        anywhere = self.node_tables(()) if among is None and () in waiting else ()
        return all(self._load(tables or anywhere, place) for tables, place in waiting.values())

    def _load(self, tables: Sequence[Table], elements: dict[int, Element]) -> bool:
        if not tables:
            return True
        is_node = next(iter(elements.values())).ends is None
        ids = sorted(elements)
        selects = (self._select(position, table, ids, is_node) for position, table in enumerate(tables))
        sql = raw("SELECT json_agg(found)::text FROM ({}) each(found)", separated(" UNION ALL ", selects))
        pages = sum(min(2 * len(ids), 2 * size.pages) for size in self.budget.sizes(tables))
        rows = self.budget.read(sql, pages)
        if rows is None:
            return False
        floats = [[key for key in self._keys if property_of(table, key).type == "float"] for table in tables]
        loaded: Any = decode(rows[0][0]) or ()
        for position, id_, labels, values in loaded:
            element = elements[id_]
            element.labels = labels if is_node else (labels,)
            properties = element.properties = dict(zip(self._keys, values, strict=True))
            if {} in values:
                element.properties = {key: value for key, value in properties.items() if value != {}}
            for key in floats[position]:  # JSON writes 2.0 as 2
                if isinstance(value := properties[key], int):
                    element.properties[key] = float(value)
        return True

    def _select(self, position: int, table: Table, ids: Sequence[int], is_node: bool) -> Sql:
        # No property is a map, so an empty one can stand for a value that is too large.
        template = "CASE WHEN pg_column_size({0}) > {1} THEN '{{}}' ELSE to_jsonb({0}) END"
        values = commas(raw(template, property_of(table, key).sql, _LARGEST_VALUE) for key in self._keys)
        return raw(
            "SELECT json_build_array({}, {}, {}, ARRAY[{}]::jsonb[]) FROM {} e WHERE {}",
            position,
            self.store.ids.to_integer(table.column("e", "id")),
            table.column("e", "labels" if is_node else "type"),
            values,
            table.relation,
            has_id(table, self.store.ids, ids),
        )


def _distinct(tables: Iterable[Table]) -> list[Table]:
    return list({table.relation: table for table in tables}.values())
