"""Seeing what writes change, and taking them back: `:preview`, `:changes` and `:undo`."""

from dataclasses import replace

from ontoshell.engines.isolation import undone
from ontoshell.engines.protocol import Engine
from ontoshell.model.changes import ChangeSet
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Result
from ontoshell.model.values import Node, Relationship
from ontoshell.model.write_limits import elements_deleted
from ontoshell.session.guard import Verdict, yields_to_force
from ontoshell.session.invocation import Invocation
from ontoshell.session.recording import recorded
from ontoshell.session.replies import ConfirmationNeeded, Reply, ShowChanges, ShowPreview, Undid
from ontoshell.session.session import Session
from ontoshell.session.write_log import Write
from ontoshell.store import undoing
from ontoshell.tuning.estimation.previews import Preview
from ontoshell.tuning.figures import exactly, listed


def previewed(session: Session, verdict: Verdict) -> ShowPreview:
    """It is how one looks into a held write, so the guard doesn't hold it."""
    if not verdict.write:
        raise StatementError("Only a write has changes to preview, and this is a read.")
    graph, options = verdict.graph, session.run_options(verdict)
    with session.working() as engine, undone(engine):

        def run() -> Result:
            with engine.speaking(verdict.language).run(
                graph, verdict.body, verdict.parameters, options
            ) as result:
                return result

        _, write = recorded(engine, graph, verdict.body, run, verdict.language)
        changes = _of_graph(write, graph)
        ends = _ends(engine, graph, changes)
    changed = None if changes.gap else sum(change.before is not None for change in changes.changes)
    if not any(name.startswith(("properties", "labels")) for name in write.counters):
        changed = elements_deleted(write.counters)
    session.estimator.preview = Preview(graph, verdict.body, verdict.parameters, write.counters, changed)
    misreadings = tuple(each for each in verdict.assessment.findings if not yields_to_force(each))
    return ShowPreview(write.counters, changes, ends, misreadings)


def changes(call: Invocation) -> Reply:
    """Outside a transaction it shows what `:undo` would take back."""
    call.require_no_argument()
    session, graph = call.session, call.session.graph
    write = session.writes.in_transaction() if session.in_transaction else session.writes.committed
    if write is None:
        raise StatementError("No transaction is open, and there is no committed write to show.")
    shown, ends = ChangeSet(), {}
    if session.options.interactive:
        shown = _of_graph(write, graph)
        if others := sorted(write.changes.keys() - {graph}):
            shown = replace(shown, gap=shown.gap or f"the rest are in {listed(others)}")
        if shown.changes:
            ends = session.look(lambda engine, _: _ends(engine, graph, shown))
    return ShowChanges(write.counters, shown, ends, committed=not session.in_transaction)


def undo(call: Invocation) -> Reply:
    call.require_no_argument()
    session = call.session
    if session.in_transaction:
        write = session.undo_in_transaction()
        return Undid("Undid the last write:", write.counters, "The transaction is still open.")
    write = _undoable(session)
    if session.guard.protects and not call.anyway:
        raise ConfirmationNeeded(
            f"This connection is protected. Undo its last commit, to {exactly(write.size, 'element')}?"
        )
    with session.working(write=True) as engine:
        with engine.connection.transaction():
            renumbered = sum(_invert(engine, graph, each) for graph, each in write.changes.items())
        engine.transaction_ended()
    session.writes.committed = None
    session.estimator.forget()
    remark = f"This engine can't keep ids, so {exactly(renumbered, 'element')} came back under a new one."
    return Undid("Undid the last commit:", write.counters, remark if renumbered else "")


def _undoable(session: Session) -> Write:
    write = session.writes.committed
    if not session.options.interactive:
        raise StatementError("A script keeps no old values, so :undo works only between :begin and :commit.")
    if write is None:
        raise StatementError("There is nothing to undo. Only this session's last commit can be, and once.")
    if write.gap:
        raise StatementError(f"The last commit can't be undone, because {write.gap}.")
    if not write.size:
        raise StatementError("There is nothing to undo: the last commit changed nothing.")
    return write


def _invert(engine: Engine, graph: str, changes: ChangeSet) -> int:
    with engine.writing(graph) as store:
        return undoing.undo(store, changes)


def _of_graph(write: Write, graph: str) -> ChangeSet:
    return replace(write.changes.get(graph, ChangeSet()), gap=write.gap)


def _ends(engine: Engine, graph: str, changes: ChangeSet) -> dict[int, Node]:
    """The nodes to name its relationships by."""
    elements = [change.element for change in changes.changes]
    ids = {end for each in elements if isinstance(each, Relationship) for end in (each.start, each.end)}
    if not (ids := ids - {each.id for each in elements if isinstance(each, Node)}):
        return {}
    with engine.writing(graph) as store:
        return store.nodes(ids)
