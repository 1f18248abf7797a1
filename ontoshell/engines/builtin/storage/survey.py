"""What a graph holds, found at a cost that does not grow with the graph."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.statistics import activity, stored_tables
from ontoshell.engines.table_sizes import TableSize, for_each_table, measure
from ontoshell.model.schema import IndexInfo, LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.postgres.connecting import Connection

_SCHEMA_SAMPLE = 2000

_TYPE_NAMES = {"localtime": "LOCAL TIME", "localdatetime": "LOCAL DATETIME"}


def survey(connection: Connection, graph: Graph, only: Collection[str] | None = None) -> Schema:
    """With `only`, other labels and types get just the count of their last ANALYZE, and are not read."""
    states = {each.table: each for each in activity(connection, stored_tables(graph))}
    named = [*graph.labels.items(), *graph.types.items()]
    read = [table for name, table in named if only is None or name in only]
    sizes = measure(connection, [graph.nodes, *read])
    filled = {table: sizes[table] for table in read if sizes[table].rows}
    properties = _properties(connection, filled)
    links = _links(connection, graph, [filled[table] for table in graph.types.values() if table in filled])
    counts = {table: state.rows or min(1, state.changes) for table, state in states.items()}
    counts |= {table: size.rows for table, size in sizes.items()}
    stale = {table: state.is_stale(counts[table]) for table, state in states.items()}
    return Schema(
        labels=tuple(
            LabelInfo(name, counts[table], properties.get(table, ()), stale_statistics=stale[table])
            for name, table in sorted(graph.labels.items())
            if counts.get(table)
        ),
        types=tuple(
            TypeInfo(
                name,
                counts[table],
                properties.get(table, ()),
                links.get(table, ()),
                stale_statistics=stale[table],
            )
            for name, table in sorted(graph.types.items())
            if counts.get(table)
        ),
        indexes=tuple(
            IndexInfo(index.name, label, index.properties, index.unique, index.on_relationships, index.kind)
            for index in graph.indexes
            if index.is_indexed or index.is_search
            for label in index.labels
        ),
        node_count=sizes[graph.nodes].rows,
        sampled=any(size.rows > _SCHEMA_SAMPLE or not size.exact for size in filled.values()),
    )


def _properties(
    connection: Connection, sizes: Mapping[str, TableSize]
) -> dict[str, tuple[PropertyInfo, ...]]:
    queries = {
        table: f"SELECT key, array_agg(type) FROM (SELECT DISTINCT key, ontoshell.type_of(value) AS type "
        f"FROM {size.sample('t', _SCHEMA_SAMPLE)}, jsonb_each(t.props)) AS seen GROUP BY key"
        for table, size in sizes.items()
    }
    return {
        table: tuple(
            PropertyInfo(key, "" if others else _TYPE_NAMES.get(type_, type_.upper()))
            for key, (type_, *others) in sorted(found)
        )
        for table, found in for_each_table(connection, queries).items()
    }


def _links(connection: Connection, graph: Graph, sizes: Sequence[TableSize]) -> dict[str, tuple[Link, ...]]:
    queries = {
        size.table: f"SELECT (SELECT labels FROM {graph.nodes} WHERE id = t.src), "
        f"(SELECT labels FROM {graph.nodes} WHERE id = t.dst), count(*) "
        f"FROM {size.sample('t', _SCHEMA_SAMPLE)} GROUP BY 1, 2"
        for size in sizes
    }
    found = for_each_table(connection, queries)
    return {size.table: _scaled_links(found[size.table], size.rows) for size in sizes}


def _scaled_links(sampled: Sequence[Sequence[Any]], rows: int) -> tuple[Link, ...]:
    counts: dict[tuple[str | None, str | None], int] = {}
    for sources, targets, count in sampled:
        for source in sources or [None]:
            for target in targets or [None]:
                counts[source, target] = counts.get((source, target), 0) + count
    scale = rows / max(1, sum(count for *_, count in sampled))
    links = (Link(source, target, max(1, round(count * scale))) for (source, target), count in counts.items())
    return tuple(sorted(links, key=lambda link: (-link.count, link.source or "", link.target or "")))
