"""Filling a graph by COPY from elements that the client already holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from ontoshell.compiler.values.codec import encode
from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Temporal, Value
from ontoshell.postgres.connecting import Connection

NewNodes: TypeAlias = Sequence[tuple[str, dict[str, Value]]]
NewRelationships: TypeAlias = Sequence[tuple[int, str, int, dict[str, Value]]]

_PROGRESS_STEP = 1000
_SCALARS = (str, int, float, Temporal)


def encode_properties(properties: dict[str, Value]) -> str:
    """The `props` of an element: checked to be storable, and without nulls."""
    for key, value in properties.items():
        items = value if isinstance(value, list) else [value]
        if value is not None and not all(isinstance(item, _SCALARS) for item in items):
            raise StatementError(
                f"The property {key} cannot be stored: a property is a boolean, number, string or temporal "
                "value, or a list of those without nulls.",
                kind="InvalidPropertyType",
            )
    return encode({key: value for key, value in properties.items() if value is not None})


def copy_elements(
    connection: Connection,
    graph: Graph,
    nodes: NewNodes,
    relationships: NewRelationships,
    on_progress: Callable[[int], None],
) -> None:
    """Every label and type must have its table. Call it in a transaction."""
    (ids,) = one_row(
        connection,
        f"SELECT ARRAY(SELECT nextval('{graph.sequence}') FROM generate_series(1, $1::integer))",
        [len(nodes) + len(relationships)],
    )
    by_table: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    for id_, (label, properties) in zip(ids, nodes, strict=False):
        by_table[graph.labels[label]].append((id_, [label], encode_properties(properties)))
    for id_, (start, type_, end, properties) in zip(ids[len(nodes) :], relationships, strict=True):
        by_table[graph.types[type_]].append((id_, ids[start], ids[end], type_, encode_properties(properties)))

    # One COPY a table: each extends the table in advance, so many small ones leave half the pages empty.
    _copy(
        connection, graph.nodes, (row for table in graph.labels.values() for row in by_table.get(table, ()))
    )
    done = 0

    def counted(rows: Sequence[tuple[object, ...]]) -> Iterable[Sequence[object]]:
        nonlocal done
        for start in range(0, len(rows), _PROGRESS_STEP):
            yield from (batch := rows[start : start + _PROGRESS_STEP])
            done += len(batch)
            on_progress(done)

    for table, rows in by_table.items():
        _copy(connection, table, counted(rows))


def _copy(connection: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    with connection.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
