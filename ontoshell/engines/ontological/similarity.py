"""The elements whose embeddings are nearest to one element's.

`og_similar` may make a view, which a read-only session can't, and needs the embedding on a hierarchy's root.
So this asks each table's own vector index.
"""

from collections.abc import Callable
from typing import NamedTuple

from ontoshell.engines.ontological.catalogue import StoredType, quoted
from ontoshell.engines.ontological.history import decode_element, element_json, type_holding
from ontoshell.engines.ontological.read_store import OntologicalReadStore
from ontoshell.model.errors import StatementError
from ontoshell.model.records import Nearest
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors


class _Metric(NamedTuple):
    measure: str
    operator: str  # pgvector's, by which the best comes first
    score: Callable[[float], float]


_COSINE = _Metric("cosine similarity", "<=>", lambda distance: 1 - distance)
_METRICS = {
    **dict.fromkeys(("l2", "euclidean"), _Metric("distance", "<->", lambda distance: distance)),
    **dict.fromkeys(("ip", "inner_product", "dot"), _Metric("inner product", "<#>", lambda minus: -minus)),
}
_METRIC = "SELECT lower(metric) FROM og_catalog.embedding WHERE type_id = ANY ($1::int4[]) AND prop = $2"
# An HNSW scan gives no more rows than this setting.
_WIDEN_SEARCH = """
SELECT set_config('hnsw.ef_search',
                  least(1000, greatest($1::int, current_setting('hnsw.ef_search')::int))::text, true)
"""
_NEAREST = """
SELECT distance, jsonb_build_array({element})::text
FROM (SELECT *, {column} {operator} $2::vector AS distance FROM {table}
      WHERE id <> $1::int8 AND {column} IS NOT NULL ORDER BY distance LIMIT $3) t
WHERE distance <> 'NaN'
"""


class EmbeddingSearch:
    def __init__(self, connection: Connection, store: Callable[[str], OntologicalReadStore]) -> None:
        self._connection, self._store = connection, store

    def nearest(self, graph: str, element: int, key: str | None, most: int) -> Nearest:
        store, connection = self._store(graph), self._connection
        catalogue, own = store.catalogue, type_holding(store, graph, element)
        with translated_errors(connection), connection.transaction(force_rollback=True):
            key, vector = self._embedding(own, element, key)
            sharing = [
                catalogue.types[name]
                for name in catalogue.lineage(own.name)
                if key in catalogue.columns(name)
            ]
            declared = connection.execute(_METRIC, [[each.id for each in sharing], key]).fetchone()
            metric = _METRICS.get(declared[0] if declared else "", _COSINE)
            connection.execute(_WIDEN_SEARCH, [2 * most])
            found = []
            for stored in catalogue.with_tables(
                {name for each in sharing for name in catalogue.family(each.name)}
            ):
                if key in stored.columns:  # a mapped type may lack it
                    sql = _NEAREST.format(
                        element=element_json(store, stored),
                        column=quoted(stored.column_of(key)),
                        operator=metric.operator,
                        table=stored.table,
                    )
                    rows = connection.execute(sql, [element, vector, most], prepare=False)
                    found += [(distance, decode_element(store, stored, text)) for distance, text in rows]
        found.sort(key=lambda match: (match[0], match[1].id))
        return Nearest(
            key, metric.measure, tuple((each, metric.score(distance)) for distance, each in found[:most])
        )

    def _embedding(self, stored: StoredType, element: int, key: str | None) -> tuple[str, str]:
        """The property to compare, and the element's value of it."""
        keys = [name for name, column in stored.columns.items() if column.kind == "VECTOR"]
        if not keys:
            raise StatementError(f"{stored.name} has no embedding. SQL's og_add_embedding declares one.")
        if key not in (None, *keys):
            raise StatementError(f"{stored.name} has no embedding '{key}'. It has {', '.join(keys)}.")
        keys = [key] if key else keys
        columns = ", ".join(f"{quoted(stored.column_of(name))}::text" for name in keys)
        row = self._connection.execute(
            f"SELECT {columns} FROM {stored.table} WHERE id = $1::int8", [element]
        ).fetchone()
        if row is None:
            raise StatementError(f"There is no {stored.name} with the id {element}.")
        present = [(name, vector) for name, vector in zip(keys, row, strict=True) if vector]
        if not present:
            raise StatementError(f"This {stored.name} has no value for {' or '.join(keys)}, to compare by.")
        return present[0]
