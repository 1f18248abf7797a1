"""DELETE and DETACH DELETE.

Nodes go first and their relationships in a later statement. Deleting a node waits for every session that is
making a relationship to it, so the later statement sees them all, and none is left dangling.
"""

from ontoshell.compiler import Entity, EntityList, PathTerm, Term
from ontoshell.compiler.values.fragments import Fragment, Type, helper
from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.writes.frames import Frame, Live, also, hidden
from ontoshell.engines.builtin.writes.locking import RowLock, tables_of
from ontoshell.engines.builtin.writes.run import Run
from ontoshell.engines.builtin.writes.step import Step
from ontoshell.model.errors import StatementError


def delete(run: Run, frame: Frame, clause: s.Delete, live: Live) -> Frame:
    step = Step(run, frame)
    rows = step.open()
    by_table: dict[str, list[str]] = {}
    targets = {hidden(f"target {at}"): rows.term(target) for at, target in enumerate(clause.targets)}
    for target, (name, term) in zip(clause.targets, targets.items(), strict=True):
        tables = _tables(step, term)
        step.lock(target, term, RowLock(_ids(term).sql, tables, "UPDATE", not isinstance(term, Entity)))
        for table in tables:
            by_table.setdefault(table, []).append(name)
    step.take_snapshots(rows, nodes_too=run.graph.nodes in by_table)
    rows.variables |= {name: _ids(term) for name, term in targets.items()}
    captured = step.capture(rows, also(live, targets), ordered=any(map(live, rows.variables)))

    doomed = {}
    for table, names in by_table.items():
        columns = [(captured.column(name), isinstance(targets[name], Entity)) for name in names]
        ids = " UNION ALL ".join(
            f"SELECT {sql if one else f'unnest({sql})'} FROM {captured.name}" for sql, one in columns
        )
        doomed[table] = f"FROM {table} WHERE id IN ({ids})"
    if run.graph.relationships in doomed:  # It has the types' tables in it, so those would count twice.
        counted = [each for table, each in doomed.items() if table not in run.graph.types.values()]
    else:
        counted = list(doomed.values())
    allowed = step.within("changed", " + ".join(f"(SELECT count(*) {each})" for each in counted))

    deleted_nodes = "NULL"
    for table, source in doomed.items():
        gone = step.cte("gone", f"DELETE {source} AND {allowed} RETURNING id")
        counter = "nodes-deleted" if table == run.graph.nodes else "relationships-deleted"
        step.count_changed(gone, {counter: 1})
        if table == run.graph.nodes:
            deleted_nodes = f"(SELECT array_agg(id)::text FROM {gone})"
    frame, (nodes,) = step.execute(captured, live, deleted_nodes)
    run.snapshots_stale = True
    if nodes and clause.detach:
        _detach(run, nodes)
    elif nodes:
        run.undetached.append(nodes)
    return frame


def refuse_connected_deletions(run: Run) -> None:
    """Only at the end of a statement, as a later clause may still delete the relationships."""
    if not run.undetached:
        return
    nodes = f"{{{','.join(array[1:-1] for array in run.undetached)}}}"
    run.store.catalogue.graph(run.graph.name)  # A type may have been made while the deletion waited.
    ends = " UNION ALL ".join(
        f"SELECT {end} FROM {run.graph.relationships} WHERE {_among_ids(end)}" for end in ("src", "dst")
    )
    # No LIMIT: a plan that hopes for an early row is slow in the usual case, where there is none.
    ((node,),) = run.execute(f"SELECT min(id) FROM ({ends}) AS ends(id)", [nodes])
    if node is not None:
        raise StatementError(
            f"The node with id {node} still has relationships, so it cannot be deleted. Delete them first, "
            "or use DETACH DELETE.",
            kind="DeleteConnectedNode",
        )


def _detach(run: Run, nodes: str) -> None:
    run.store.catalogue.graph(run.graph.name)  # A type may have been made while the deletion waited.
    leaving, arriving = (f"FROM {run.graph.relationships} WHERE {_among_ids(end)}" for end in ("src", "dst"))
    if run.budget.applies("changed"):
        attached = f"SELECT id {leaving} UNION SELECT id {arriving}"
        room = run.budget.room("changed", run.counters)
        ((ids, count),) = run.execute(
            f"WITH attached AS ({attached}) "
            f"SELECT ARRAY(TABLE attached LIMIT {room + 1}), count(*) FROM attached",
            [nodes],
        )
        run.budget.refuse_if_over("changed", count + run.counters["nodes-deleted"], run.counters)
        run.budget.spend(ids, run.counters)
    ((count,),) = run.execute(
        f"WITH leaving AS (DELETE {leaving} RETURNING 1), arriving AS (DELETE {arriving} RETURNING 1) "
        "SELECT (SELECT count(*) FROM leaving) + (SELECT count(*) FROM arriving)",
        [nodes],
    )
    run.counters["relationships-deleted"] += count
    run.rows_written += count


def _among_ids(column: str) -> str:
    return f"{column} IN (SELECT unnest($1::bigint[]))"


def _tables(step: Step, term: Term) -> list[str]:
    if isinstance(term, EntityList):
        return tables_of(step.graph, Fragment("", term.item))
    return tables_of(step.graph, Fragment("", Type.PATH) if isinstance(term, PathTerm) else term)


def _ids(term: Term) -> Fragment:
    """One id for an element, else an array of them. The column is never read as a Cypher value."""
    match term:
        case Entity():
            sql = term.id
        case EntityList():
            sql = term.ids()
        case PathTerm():
            sql = f"({term.nodes.ids()} || {term.relationships.ids()})"
        case _:
            sql = helper("ids_to_delete", term.boxed)
    return Fragment(sql, Type.INTEGER)
