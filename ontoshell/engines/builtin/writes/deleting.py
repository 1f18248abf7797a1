"""DELETE and DETACH DELETE.

Nodes go first and their relationships in a later statement. Deleting a node waits for every session that is
making a relationship to it, so the later statement sees them all, and none is left dangling.
"""

from ontoshell.compiler import Entity, EntityList, PathTerm, Term
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.writes.frames import Frame, Live, also, hidden
from ontoshell.engines.builtin.writes.locking import RowLock, tables_of
from ontoshell.engines.builtin.writes.run import Run
from ontoshell.engines.builtin.writes.step import Step
from ontoshell.model.errors import StatementError
from ontoshell.sql.tree import (
    Argument,
    Part,
    Raw,
    Sql,
    helper,
    raw,
    separated,
)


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
        ids = separated(
            " UNION ALL ",
            (
                raw("SELECT {} FROM {}", sql if one else raw("unnest({})", sql), captured.name)
                for sql, one in columns
            ),
        )
        doomed[table] = raw("FROM {} WHERE id IN ({})", table, ids)
    if run.graph.relationships in doomed:  # It has the types' tables in it, so those would count twice.
        counted = [each for table, each in doomed.items() if table not in run.graph.types.values()]
    else:
        counted = list(doomed.values())
    allowed = step.within(
        "changed", separated(" + ", (raw("(SELECT count(*) {})", each) for each in counted))
    )

    deleted_nodes: Part = "NULL"
    for table, source in doomed.items():
        gone = step.cte("gone", raw("DELETE {} AND {} RETURNING id", source, allowed))
        counter = "nodes-deleted" if table == run.graph.nodes else "relationships-deleted"
        step.count_changed(gone, table, {counter: 1})
        if table == run.graph.nodes:
            deleted_nodes = raw("(SELECT array_agg(id)::text FROM {})", gone)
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
    ids = Argument(f"{{{','.join(array[1:-1] for array in run.undetached)}}}")
    run.store.catalogue.graph(run.graph.name)  # A type may have been made while the deletion waited.
    ends = separated(
        " UNION ALL ",
        (
            raw("SELECT {} FROM {} WHERE {}", end, run.graph.relationships, _among_ids(end, ids))
            for end in ("src", "dst")
        ),
    )
    # No LIMIT: a plan that hopes for an early row is slow in the usual case, where there is none.
    ((node,),) = run.execute(raw("SELECT min(id) FROM ({}) AS ends(id)", ends))
    if node is not None:
        raise StatementError(
            f"The node with id {node} still has relationships, so it cannot be deleted. Delete them first, "
            "or use DETACH DELETE.",
            kind="DeleteConnectedNode",
        )


def _detach(run: Run, nodes: str) -> None:
    run.store.catalogue.graph(run.graph.name)  # A type may have been made while the deletion waited.
    deleted = Argument(nodes)
    leaving, arriving = (
        raw("FROM {} WHERE {}", run.graph.relationships, _among_ids(end, deleted)) for end in ("src", "dst")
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
    if (journal := run.journal) is not None:
        report, note = journal.changed(
            run.graph, run.graph.relationships, "TABLE leaving UNION TABLE arriving"
        )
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


def _tables(step: Step, term: Term) -> list[str]:
    if isinstance(term, EntityList):
        return tables_of(step.graph, Fragment(Raw(), term.item))
    return tables_of(step.graph, Fragment(Raw(), Type.PATH) if isinstance(term, PathTerm) else term)


def _ids(term: Term) -> Fragment:
    """One id for an element, else an array of them. The column is never read as a Cypher value."""
    match term:
        case Entity():
            sql = term.id
        case EntityList():
            sql = term.ids()
        case PathTerm():
            sql = raw("({} || {})", term.nodes.ids(), term.relationships.ids())
        case _:
            sql = helper("ids_to_delete", term.boxed)
    return Fragment(sql, Type.INTEGER)
