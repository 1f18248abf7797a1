"""DELETE and DETACH DELETE."""

from ontoshell.compiler.terms import Entity, EntityList, PathTerm, Term
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden
from ontoshell.engines.writing.locking import RowLock
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError
from ontoshell.sql.tree import (
    helper,
    raw,
    separated,
)


def delete(run: Run, frame: DrivingTable, clause: s.Delete, live: Live) -> DrivingTable:
    step = WriteStep(run, frame)
    rows = step.open()
    by_table: dict[str, list[str]] = {}
    targets = {hidden(f"target {at}"): rows.term(target) for at, target in enumerate(clause.targets)}
    for target, (name, term) in zip(clause.targets, targets.items(), strict=True):
        tables = _tables(step, term)
        step.lock(target, term, RowLock(_ids(step, term).sql, tables, "UPDATE", not isinstance(term, Entity)))
        for table in tables:
            by_table.setdefault(table, []).append(name)
    step.take_snapshots(rows, nodes_too=not by_table.keys().isdisjoint(run.applier.tables_of(Type.NODE)))
    rows.variables |= {name: _ids(step, term) for name, term in targets.items()}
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
        doomed[table] = ids
    run.applier.delete(step, clause, doomed)
    frame = step.execute(captured, live)[0]
    run.snapshots_stale = True
    return frame


def still_connected(node: int) -> StatementError:
    return StatementError(
        f"The node with id {node} still has relationships, so it cannot be deleted. Delete them first, "
        "or use DETACH DELETE.",
        kind="DeleteConnectedNode",
    )


def _tables(step: WriteStep, term: Term) -> list[str]:
    if isinstance(term, EntityList):
        return step.applier.tables_of(term.item)
    return step.applier.tables_of(Type.PATH) if isinstance(term, PathTerm) else step.tables_of(term)


def _ids(step: WriteStep, term: Term) -> Fragment:
    """One id for an element, else an array of them. The column is never read as a Cypher value."""
    match term:
        case Entity():
            sql = step.integer_id(term)
        case EntityList():
            sql = step.context.ids.to_integers(term.ids())
        case PathTerm():
            sql = step.context.ids.to_integers(raw("({} || {})", term.nodes.ids(), term.relationships.ids()))
        case _:
            sql = helper("ids_to_delete", term.boxed)
    return Fragment(sql, Type.INTEGER)
