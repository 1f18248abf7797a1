"""What a graph holds, found at a cost that does not grow with the graph."""

from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.sampling import TableSize, measure
from ontoshell.engines.builtin.storage.statistics import activity, stored_tables
from ontoshell.model.schema import Degree, IndexInfo, LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.postgres.connecting import Connection

_SCHEMA_SAMPLE = 2000
_DEGREE_SAMPLE = 1000
_LARGEST_DEGREE = 100_000  # Counting stops here, so that a hub cannot make the survey slow.

_TYPE_NAMES = {"localtime": "LOCAL TIME", "localdatetime": "LOCAL DATETIME"}


def survey(connection: Connection, graph: Graph) -> Schema:
    sizes = {table: measure(connection, table) for table in stored_tables(graph)}
    stale = {each.table: each.is_stale(sizes[each.table].rows) for each in activity(connection, sizes)}
    labels, types = (
        [(name, sizes[table]) for name, table in sorted(tables.items()) if sizes[table].rows]
        for tables in (graph.labels, graph.types)
    )
    return Schema(
        labels=tuple(
            LabelInfo(name, size.rows, _properties(connection, size), stale_statistics=stale[size.table])
            for name, size in labels
        ),
        types=tuple(
            TypeInfo(
                name,
                size.rows,
                _properties(connection, size),
                _links(connection, graph, size),
                stale_statistics=stale[size.table],
            )
            for name, size in types
        ),
        indexes=tuple(
            IndexInfo(index.name, index.label, index.properties, index.unique, index.on_relationships)
            for index in graph.indexes
            if index.is_indexed
        ),
        node_count=sizes[graph.nodes].rows,
        sampled=any(size.rows > _SCHEMA_SAMPLE or not size.exact for _, size in (*labels, *types)),
    )


def _properties(connection: Connection, size: TableSize) -> tuple[PropertyInfo, ...]:
    found = connection.execute(
        f"SELECT key, array_agg(type) FROM (SELECT DISTINCT key, ontoshell.type_of(value) AS type "
        f"FROM {size.sample('t', _SCHEMA_SAMPLE)}, jsonb_each(t.props)) AS seen GROUP BY key"
    )
    return tuple(
        PropertyInfo(key, "" if others else _TYPE_NAMES.get(type_, type_.upper()))
        for key, (type_, *others) in sorted(found)
    )


def _links(connection: Connection, graph: Graph, size: TableSize) -> tuple[Link, ...]:
    found = connection.execute(
        f"SELECT (SELECT labels FROM {graph.nodes} WHERE id = t.src), "
        f"(SELECT labels FROM {graph.nodes} WHERE id = t.dst), count(*) "
        f"FROM {size.sample('t', _SCHEMA_SAMPLE)} GROUP BY 1, 2"
    ).fetchall()
    counts: dict[tuple[str | None, str | None], int] = {}
    for sources, targets, count in found:
        for source in sources or [None]:
            for target in targets or [None]:
                counts[source, target] = counts.get((source, target), 0) + count
    scale = size.rows / max(1, sum(count for *_, count in found))
    links = (Link(source, target, max(1, round(count * scale))) for (source, target), count in counts.items())
    return tuple(sorted(links, key=lambda link: (-link.count, link.source or "", link.target or "")))


def degrees(connection: Connection, graph: Graph) -> list[Degree]:
    found = []
    for name, table in sorted(graph.types.items()):
        size = measure(connection, table)
        for outgoing in (True, False) if size.rows else ():
            near, far = ("src", "dst") if outgoing else ("dst", "src")
            # A sample of relationships meets a node as often as it has them, which the harmonic mean undoes.
            first = _over_sample(connection, size, near, near, "sum(times) / sum(times / nullif(degree, 0))")
            onward = _over_sample(connection, size, far, near, "sum(times * degree) / sum(times)")
            crowd = _over_sample(connection, size, near, near, "sum(times * degree) / sum(times)")
            found.append(Degree(name, outgoing, first or 1.0, onward, crowd))
    return found


def _over_sample(connection: Connection, size: TableSize, end: str, side: str, mean: str) -> float:
    """A mean of the `degree` on `side` of each node, which is `times` the `end` of a sampled relationship."""
    (value,) = one_row(
        connection,
        f"SELECT {mean} FROM (SELECT {end} AS node, count(*)::float8 AS times "
        f"FROM {size.sample('t', _DEGREE_SAMPLE)} GROUP BY 1) AS ends, "
        f"LATERAL (SELECT count(*) AS degree FROM "
        f"(SELECT FROM {size.table} WHERE {side} = ends.node LIMIT {_LARGEST_DEGREE}) AS each) AS counted",
    )
    return float(value or 0)
