"""Changed rows of the built-in tables."""

from collections.abc import Collection
from functools import reduce

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.writes.journalling import count_changed
from ontoshell.engines.writing.clauses import ChangeLabels
from ontoshell.engines.writing.step import WriteStep
from ontoshell.sql.tree import Sql, commas, helper, raw, separated


def update(store: Store, graph: Graph, step: WriteStep, source: str, tables: Collection[str]) -> None:
    patched = helper("without_nulls", helper("patched", "t.props", "c.patch"))
    if graph.relationships in tables:
        tables = {table for table in tables if table not in graph.types.values()}
    differs = raw("t.id = c.id AND (c.assigned > 0 OR {} <> t.props)", patched)
    planned = (
        raw("(SELECT count(*) FROM {} t, {} c WHERE {})", table, source, differs) for table in sorted(tables)
    )
    allowed = step.within("changed", separated(" + ", planned))
    for table in sorted(tables):
        removed = raw(
            "SELECT count(*) FROM {} was, jsonb_object_keys(was.props) AS key WHERE was.id = t.id "
            "AND NOT t.props ? key",
            table,
        )
        changed = step.cte(
            "changed",
            raw(
                "UPDATE {table} t SET props = {patched} FROM {source} c WHERE {differs} AND {allowed} "
                "RETURNING t.id, c.assigned + "
                "CASE WHEN c.patch <> ontoshell.without_nulls(c.patch) THEN ({removed}) ELSE 0 END AS n",
                table=table,
                patched=patched,
                source=source,
                differs=differs,
                allowed=allowed,
                removed=removed,
            ),
        )
        count_changed(store, graph, step, changed, table)
        step.count("properties-set", raw("(SELECT sum(n) FROM {})", changed))


def change_labels(store: Store, graph: Graph, step: WriteStep, clause: ChangeLabels, ids: Sql) -> None:
    names = [quote(name) for name in dict.fromkeys(label.name for label in clause.labels)]
    listed = raw("ARRAY[{}]", commas(names))
    if clause.add:
        labels = raw(
            "n.labels || ARRAY(SELECT label FROM unnest({}) AS label WHERE label <> ALL (n.labels))", listed
        )
    else:
        labels = reduce(lambda sql, name: raw("array_remove({}, {})", sql, name), names, raw("n.labels"))
    before = raw("(SELECT cardinality(was.labels) FROM {} was WHERE was.id = n.id)", graph.nodes)
    differs = raw(
        "n.id IN ({}) AND {}",
        ids,
        raw("NOT n.labels @> {}", listed) if clause.add else raw("n.labels && {}", listed),
    )
    allowed = step.within("changed", raw("count(*) FROM {} n WHERE {}", graph.nodes, differs))
    changed = step.cte(
        "changed",
        raw(
            "UPDATE {nodes} n SET labels = {labels} WHERE {differs} AND {allowed} RETURNING n.id, "
            "{count} AS labels",
            nodes=graph.nodes,
            labels=labels,
            differs=differs,
            allowed=allowed,
            count=raw("abs(cardinality(n.labels) - {})", before) if len(names) > 1 else "1",
        ),
    )
    count_changed(store, graph, step, changed, graph.nodes)
    step.count(
        "labels-added" if clause.add else "labels-removed", raw("(SELECT sum(labels) FROM {})", changed)
    )
