"""Deleting from the built-in tables.

Nodes go first and their relationships in a later statement. Deleting a node waits for every session that is
making a relationship to it, so the later statement sees them all, and none is left dangling.
"""

from collections.abc import Callable, Mapping, Sequence

from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.writes.journalling import count_changed, open_journal
from ontoshell.engines.writing.deleting import still_connected
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.sql.tree import Argument, Part, Sql, raw, separated


def delete(
    store: Store, graph: Graph, step: WriteStep, ids: Mapping[str, Sql], after_nodes: Callable[[str], None]
) -> None:
    """`after_nodes` is given the array of the deleted nodes' ids."""
    doomed = {table: raw("FROM {} WHERE id IN ({})", table, query) for table, query in ids.items()}
    if graph.relationships in doomed:  # It has the types' tables in it, so those would count twice.
        counted = [each for table, each in doomed.items() if table not in graph.types.values()]
    else:
        counted = list(doomed.values())
    allowed = step.within(
        "changed", separated(" + ", (raw("(SELECT count(*) {})", each) for each in counted))
    )

    for table, source in doomed.items():
        gone = step.cte("gone", raw("DELETE {} AND {} RETURNING id", source, allowed))
        counter = "nodes-deleted" if table == graph.nodes else "relationships-deleted"
        count_changed(store, graph, step, gone, table, {counter: 1})
        if table == graph.nodes:
            step.report(raw("(SELECT array_agg(id)::text FROM {})", gone), after_nodes)


def refuse_connected_deletions(store: Store, graph: Graph, run: Run, undetached: Sequence[str]) -> None:
    ids = Argument(f"{{{','.join(array[1:-1] for array in undetached)}}}")
    store.catalogue.graph(graph.name)  # A type may have been made while the deletion waited.
    ends = separated(
        " UNION ALL ",
        (
            raw("SELECT {} FROM {} WHERE {}", end, graph.relationships, _among_ids(end, ids))
            for end in ("src", "dst")
        ),
    )
    # No LIMIT: a plan that hopes for an early row is slow in the usual case, where there is none.
    ((node,),) = run.execute(raw("SELECT min(id) FROM ({}) AS ends(id)", ends))
    if node is not None:
        raise still_connected(node)


def detach(store: Store, graph: Graph, run: Run, nodes: str) -> None:
    store.catalogue.graph(graph.name)  # A type may have been made while the deletion waited.
    deleted = Argument(nodes)
    leaving, arriving = (
        raw("FROM {} WHERE {}", graph.relationships, _among_ids(end, deleted)) for end in ("src", "dst")
    )
    if run.budget.applies("changed"):
        attached = raw("SELECT id {} UNION SELECT id {}", leaving, arriving)
        room = run.budget.room("changed", run.counters)
        ((ids, count),) = run.execute(
            raw(
                "WITH attached AS ({}) SELECT ARRAY(TABLE attached LIMIT {}), count(*) FROM attached",
                attached,
                room + 1,
            ),
        )
        run.budget.refuse_if_over("changed", count + run.counters["nodes-deleted"], run.counters)
        run.budget.spend(ids, run.counters)
    report: Part = "NULL"
    if (journal := open_journal(store)) is not None:
        report, note = journal.changed(graph, graph.relationships, "TABLE leaving UNION TABLE arriving")
    ((count, old_rows),) = run.execute(
        raw(
            "WITH leaving AS (DELETE {} RETURNING id), arriving AS (DELETE {} RETURNING id) "
            "SELECT (SELECT count(*) FROM leaving) + (SELECT count(*) FROM arriving), {}",
            leaving,
            arriving,
            report,
        ),
    )
    if old_rows:
        note(old_rows)
    run.counters["relationships-deleted"] += count
    run.rows_written += count


def _among_ids(column: str, ids: Argument) -> Sql:
    return raw("{} IN (SELECT unnest({}::bigint[]))", column, ids)
