"""Filling a graph by COPY. The extension's own writes take milliseconds an element, too slow for a demo or a
benchmark, so the types are declared through it and its tables are then filled directly.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from ontoshell.engines.ontological.catalogue import (
    INFERRED_TYPES,
    SERIAL_BITS,
    Catalogues,
    StoredType,
    column_name,
    quoted,
)
from ontoshell.engines.ontological.replies import to_json
from ontoshell.engines.ontological.shapes import LIST, MAP, NUMBER, kind_of
from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Temporal, Value
from ontoshell.postgres.connecting import Connection

Properties = dict[str, Value]

_SQL_TYPES = INFERRED_TYPES | {"DATE": "date", "DATETIME": "timestamptz"}
_NEIGHBOURS_A_ROW = 256
_ROWS_A_REPORT = 5000

_ADJACENCY = f"""
INSERT INTO og_data.og_adj (src, etype, dir, seq, n, nbr, eid)
SELECT node, $1, $2::text::"char", (start - 1) / {_NEIGHBOURS_A_ROW},
       least({_NEIGHBOURS_A_ROW}, cardinality(ids) - start + 1),
       neighbours[start : start + {_NEIGHBOURS_A_ROW - 1}], ids[start : start + {_NEIGHBOURS_A_ROW - 1}]
FROM (SELECT {{here}} AS node, array_agg({{there}}) AS neighbours, array_agg(id) AS ids
      FROM {{table}} GROUP BY 1) lists,
     generate_series(1, cardinality(ids), {_NEIGHBOURS_A_ROW}) start
ORDER BY node
"""


class Loader:
    """Works inside its caller's transaction."""

    def __init__(self, connection: Connection, graph: str, on_progress: Callable[[int], None]) -> None:
        self._connection = connection
        self._graph = graph
        self._on_progress = on_progress
        self._done = 0

    def load(
        self,
        nodes: Sequence[tuple[str, Properties]],
        relationships: Sequence[tuple[int, str, int, Properties]],
    ) -> None:
        labelled: dict[str, list[int]] = {}
        for position, (label, _) in enumerate(nodes):
            labelled.setdefault(label, []).append(position)
        typed: dict[str, list[tuple[int, str, int, Properties]]] = {}
        for relationship in relationships:
            typed.setdefault(relationship[1], []).append(relationship)

        ids = [0] * len(nodes)
        for label, positions in labelled.items():
            properties = [nodes[position][1] for position in positions]
            stored, new_ids = self._declare(label, "entity", properties)
            for position, node_id in zip(positions, new_ids, strict=True):
                ids[position] = node_id
            self._copy(stored, "id", zip(new_ids), properties)
            self._connection.execute(
                f"INSERT INTO og_data.og_node (id, type_id) SELECT id, $1 FROM {stored.table}", [stored.id]
            )
        for name, members in typed.items():
            properties = [member[3] for member in members]
            stored, new_ids = self._declare(name, "relation", properties)
            starts, ends = ([ids[member[0]] for member in members], [ids[member[2]] for member in members])
            self._copy(stored, "id, src, dst", zip(new_ids, starts, ends, strict=True), properties)
            self._link(stored)

    def _declare(self, name: str, kind: str, elements: list[Properties]) -> tuple[StoredType, range]:
        execute = self._connection.execute
        execute("SELECT og_create_type($1, $2, $3)", [self._graph, name, kind])
        for key, sql_type in _column_types(name, elements).items():
            execute("SELECT og_add_property($1, $2, $3, $4)", [self._graph, name, key, sql_type])
        stored = Catalogues(self._connection).current(self._graph).types[name]
        execute(
            "UPDATE og_data.og_id_alloc SET next_id = $2 WHERE type_id = $1", [stored.id, len(elements) + 1]
        )
        first = (stored.id << SERIAL_BITS) + 1
        return stored, range(first, first + len(elements))

    def _copy(
        self, stored: StoredType, own: str, identities: Iterable[tuple[int, ...]], elements: list[Properties]
    ) -> None:
        keys = list(stored.columns)
        names = "".join(f", {quoted(column.name)}" for column in stored.columns.values())
        rows = zip(identities, elements, strict=True)
        with self._connection.cursor().copy(f"COPY {stored.table} ({own}{names}, __ext) FROM STDIN") as copy:
            blank = (None,) * (len(keys) + 1)
            while chunk := list(islice(rows, _ROWS_A_REPORT)):
                for identity, properties in chunk:
                    copy.write_row(identity + (_cells(keys, properties) if properties else blank))
                self._done += len(chunk)
                self._on_progress(self._done)

    def _link(self, stored: StoredType) -> None:
        execute = self._connection.execute
        execute(
            "INSERT INTO og_data.og_edge (id, type_id, src, dst) SELECT id, $1, src, dst FROM "
            f"{stored.table}",
            [stored.id],
        )
        for direction, here, there in (("o", "src", "dst"), ("i", "dst", "src")):
            execute(_ADJACENCY.format(table=stored.table, here=here, there=there), [stored.id, direction])


def _column_types(name: str, elements: list[Properties]) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for properties in elements:
        for key, value in properties.items():
            if value is not None:
                found.setdefault(key, set()).add(kind_of(value))
    types = {}
    for key, kinds in found.items():
        if kinds == NUMBER:
            types[key] = "float8"
        elif len(kinds) == 1 and kinds <= _SQL_TYPES.keys():
            types[key] = _SQL_TYPES[kinds.pop()]
        elif not kinds <= LIST | MAP:
            raise Unsupported(f"Ontological keeps one type in a property, and {name}.{key} has several.")
    if len(set(map(column_name, types))) < len(types):
        raise Unsupported(
            f"Two properties of {name} differ only in case or punctuation, which Ontological ignores."
        )
    return types


def _cells(keys: list[str], properties: Properties) -> tuple[object, ...]:
    lists: Properties = {key: value for key, value in properties.items() if isinstance(value, list | dict)}
    values = (properties.get(key) for key in keys)
    return (
        *(value.text if isinstance(value, Temporal) else value for value in values),
        to_json(lists) if lists else None,
    )
