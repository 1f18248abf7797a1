"""The order of a write: clause after clause, with FOREACH and CALL { } as clauses that hold others."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import assert_never

from ontoshell.compiler.terms import Entity, as_value
from ontoshell.compiler.values.fragments import Fragment
from ontoshell.cypher import syntax as s
from ontoshell.cypher.batching import handles_errors
from ontoshell.cypher.facts import contains_aggregate, loads_json, variable_names
from ontoshell.engines.writing import dependence
from ontoshell.engines.writing.batches import call_in_batches
from ontoshell.engines.writing.clauses import (
    BindPath,
    ChangeLabels,
    CreateElements,
    RunClause,
    TakeSnapshots,
    computes_names,
    nested_clauses,
    regrouped,
)
from ontoshell.engines.writing.creating import create
from ontoshell.engines.writing.deleting import delete
from ontoshell.engines.writing.driving_table import DrivingTable, Held, Live, also, hidden, is_hidden
from ontoshell.engines.writing.dynamic_names import with_names_written
from ontoshell.engines.writing.iterating import iterate
from ontoshell.engines.writing.merging import merge
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep, each_row, settled, single
from ontoshell.engines.writing.unique_updates import set_in_row_order
from ontoshell.engines.writing.updating import change_labels
from ontoshell.model.errors import StatementError

_OWN_CLAUSES = (
    s.Create,
    s.Merge,
    s.Set,
    s.Remove,
    s.Delete,
    s.Foreach,
    s.LoadCsv,
    CreateElements,
    ChangeLabels,
)


def nothing(_: str) -> bool:
    return False


def run_clauses(run: Run, frame: DrivingTable, clauses: Sequence[s.Clause], needed: Live) -> DrivingTable:
    """Reading clauses wait in the frame for the next writing one, and those at the end for the caller."""
    steps = regrouped(clauses)
    mentions = [variable_names(step) for step in steps]
    last_use = {name: at for at, names in enumerate(mentions) for name in names}
    last_star = max((at for at, step in enumerate(steps) if _sees_every_variable(step)), default=-1)
    # Constants are sent only with the clauses that mention them, which keeps a huge statement linear.
    idle = {} if frame.pending else dict(frame.constants)
    frame = frame if frame.pending else replace(frame, constants={})
    kept = frame.kept

    for at, step in enumerate(steps):

        def live(name: str, at: int = at) -> bool:
            is_starred = at < last_star and not is_hidden(name)
            return last_use.get(name, -1) > at or is_starred or name in kept or needed(name)

        wanted = {*mentions[at], *kept}
        if _sees_every_variable(step):
            wanted.update(idle)
        elif _deletes(step):
            wanted.update(filter(live, idle))  # for their snapshots
        frame = _with_constants(frame, idle, wanted)
        if isinstance(step, s.With | s.Return) and not step.projection.star:
            idle = {name: idle[name] for name in frame.imported if name in idle}
        if not _is_own(step):
            frame = frame.then(step)
            if not any(_is_used_twice(name, mentions[at + 1 :]) for name in _single_lists(step)):
                continue
        try:
            frame = _carry_out(run, frame, step, live, steps[at + 1 :] if isinstance(step, s.LoadCsv) else ())
        except StatementError as error:
            error.span = error.span or (step.span if step.span.end else None)
            raise
        if not frame.pending:
            idle |= frame.constants
            frame = replace(frame, constants={})
    return _with_constants(frame, idle, list(filter(needed, idle)))


def is_single_change(clauses: Sequence[s.Clause]) -> bool:
    """Whether it ends with its only write, and that is one SQL statement unless it begins a transaction."""
    *reads, last = clauses
    return (
        isinstance(last, s.Create | s.Set | s.Remove)
        and not any(map(_is_own, reads))
        and not computes_names(last)
        and len(regrouped([last])) == 1
    )


def _run_clause(run: Run, frame: DrivingTable, clause: s.Clause, needed: Live) -> DrivingTable:
    return run_clauses(run, frame, [clause], needed)


def _carry_out(
    run: Run, frame: DrivingTable, clause: RunClause, live: Live, later: Sequence[s.Clause]
) -> DrivingTable:
    if computes_names(clause):
        return with_names_written(run, frame, clause, live, partial(_run_clause, run))
    match clause:
        case CreateElements(elements):
            return create(run, frame, elements, live)
        case s.Merge():
            return merge(run, frame, clause, live)
        case s.Set():
            return set_in_row_order(run, frame, clause, live)
        case ChangeLabels():
            return change_labels(run, frame, clause, live)
        case s.Delete():
            return delete(run, frame, clause, live)
        case s.Foreach():
            return _foreach(run, frame, clause, live)
        case s.CallSubquery():
            return _call(run, frame, clause, live)
        case s.LoadCsv():
            from ontoshell.engines.writing.csv_loading import (
                load_csv,  # Few statements need its imports.
            )

            return load_csv(run, frame, clause, live, later)
        case s.CallProcedure() if loads_json(clause):
            from ontoshell.engines.writing.json_loading import load_json

            return load_json(run, frame, clause, live)
        case s.Match() | s.Unwind() | s.With() | s.Return() | s.Finish() | s.CallProcedure() | BindPath():
            return settled(run, frame, live)  # It is pending in the frame already.
        case s.Create() | s.Remove():
            raise AssertionError("`regrouped` replaces these.")
        case _:
            assert_never(clause)


def _with_constants(frame: DrivingTable, idle: dict[str, Held], names: Iterable[str]) -> DrivingTable:
    taken = {name: idle.pop(name) for name in sorted(names) if name in idle}
    return replace(frame, constants={**frame.constants, **taken}) if taken else frame


def _is_own(clause: s.Clause) -> bool:
    """Whether it is more than the compiler of reads can do."""
    return any(
        isinstance(each, _OWN_CLAUSES) or handles_errors(each) or loads_json(each)
        for each in nested_clauses([clause])
    )


def _single_lists(clause: s.Clause) -> list[str]:
    """What a WITH collects into its only row. Settled there, they are constants and not in each later row."""
    items = clause.projection.items if isinstance(clause, s.With) and not clause.projection.star else ()
    if not all(contains_aggregate(item) for item in items):
        return []
    return [
        item.name for item in items if any(getattr(part, "name", "") == "collect" for part in s.walk(item))
    ]


def _is_used_twice(name: str, mentions: Iterable[set[str]]) -> bool:
    return sum(name in names for names in mentions) > 1


def _deletes(clause: s.Clause) -> bool:
    return any(isinstance(each, s.Delete) for each in nested_clauses([clause]))


def _sees_every_variable(clause: s.Clause) -> bool:
    match clause:
        case s.Return(projection):
            return projection.star
        case s.With(projection):
            return projection.star and (projection.distinct or contains_aggregate(projection))
    return False


def _before_body(run: Run, frame: DrivingTable, clause: s.Clause, live: Live) -> DrivingTable:
    if _deletes(clause):
        frame = frame.then(TakeSnapshots(nodes_too=True))
    return settled(run, frame, also(live, variable_names(clause)))


def _foreach(run: Run, frame: DrivingTable, clause: s.Foreach, live: Live) -> DrivingTable:
    frame = _before_body(run, frame, clause, live)
    inside = {name for each in clause.clauses for name in variable_names(each)}
    outer = frame.only(also(nothing, variable_names(clause)))
    turns = settled(run, outer.then(s.Unwind(clause.source, clause.variable)), inside.__contains__)
    if turns.size > 1 and (body := dependence.for_all_rows(run.resolved, clause.clauses, turns.plain)):
        run_clauses(run, turns, body, nothing)
    else:
        for row in each_row(run, turns):
            run_clauses(run, single(turns, row), clause.clauses, nothing)
    return frame.only(live)


def _call(run: Run, frame: DrivingTable, call: s.CallSubquery, live: Live) -> DrivingTable:
    frame = _before_body(run, frame, call, live)
    if isinstance(call, s.CallBatches):
        (part,) = call.query.parts
        return iterate(
            run,
            frame,
            call,
            lambda rows: run_clauses(run, _body(run, call, part, rows, {}), part.clauses, nothing),
        )
    if handles_errors(call) or id(call) in run.committing:
        return call_in_batches(run, frame, call, live, partial(_run_clause, run))
    parts = call.query.parts
    returned = list(run.resolved.columns_of(call.query))
    if _ends_by_counting(parts[0]) and len(parts) == 1 and not any(map(live, returned)):
        # It gives one row that nothing reads, which is how a subquery that only writes was once written.
        parts, returned = (s.SingleQuery(parts[0].clauses[:-1]),), []
        call = replace(call, query=s.Query(parts))
    if frame.size != 1 and (body := _body_for_all_rows(run, call, frame)):
        return _call_for_all_rows(run, frame, call, body, returned, live)

    results = []
    for row in each_row(run, frame):
        outer = single(frame, row)
        rows = [each for part in parts for each in _call_part(run, outer, call, part, returned)]
        if len(parts) > 1 and not call.query.union_all and returned:
            distinct = s.With(s.Projection((), star=True, distinct=True))
            rows = _rows_of(
                run,
                settled(run, DrivingTable().with_rows(returned, rows).then(distinct), returned.__contains__),
            )
        results += [{**row, **each} for each in rows or ([{}] if call.optional or not returned else [])]
    return frame.with_rows(filter(live, [*frame.columns, *returned]), results).only(live)


def _ends_by_counting(part: s.SingleQuery) -> bool:
    match part.clauses:
        case [*_, write, s.Return(s.Projection([item], False, _, (), None, None))] if _is_own(write):
            return item.expression == s.CountStar()
    return False


def _body_for_all_rows(run: Run, call: s.CallSubquery, frame: DrivingTable) -> Sequence[s.Clause] | None:
    """Clauses that sort, cut or group would mix the rows of different calls.

    Before the first write they can be a CALL of their own, which only reads, and so is a lateral join.
    """
    part, *others = call.query.parts
    if (
        others
        or call.optional
        or not (body := dependence.for_all_rows(run.resolved, part.clauses, frame.plain))
    ):
        return None
    cut = max((at for at, clause in enumerate(body, 1) if _mixes_rows(clause)), default=0)
    if not cut:
        return body
    if any(map(_is_own, body[:cut])):
        return None
    rest = s.SingleQuery(tuple(body[cut:]))
    if any(isinstance(each, s.Projection) and each.star for each in s.walk(rest)):
        return None
    names = sorted(run.resolved.scope_before(part.clauses[cut]).keys() & variable_names(rest))
    passed = s.Projection(tuple(s.ReturnItem(s.Variable(name), None, name) for name in names))
    reads = s.Query((s.SingleQuery((*body[:cut], s.Return(passed))),))
    return [replace(call, query=reads), s.With(passed), *rest.clauses]


def _mixes_rows(clause: s.Clause) -> bool:
    if not isinstance(clause, s.With | s.Return):
        return False
    each = clause.projection
    return bool(each.distinct or each.order or each.skip or each.limit or contains_aggregate(each))


def _body(
    run: Run, call: s.CallSubquery, part: s.SingleQuery, frame: DrivingTable, carried: dict[str, str]
) -> DrivingTable:
    """`carried` are outer columns under hidden names, which go through the body unseen."""
    imports = sorted(run.resolved.scope_before(part.clauses[0]).keys() & frame.variables.keys())
    body = frame.renamed({**{name: name for name in imports}, **carried})
    lasting = imports if call.imports is not None or call.import_all else []
    if isinstance(call, s.CallBatches):
        lasting = [each.name for each in call.imports or ()]
    return replace(
        body,
        kept=(*carried, *(name for name in lasting if name in body.columns)),
        imported=frozenset(name for name in lasting if name in body.constants),
    )


def _as_with(clauses: Sequence[s.Clause]) -> list[s.Clause]:
    return [s.With(each.projection) if isinstance(each, s.Return) else each for each in clauses]


def _call_for_all_rows(
    run: Run,
    frame: DrivingTable,
    call: s.CallSubquery,
    clauses: Sequence[s.Clause],
    returned: Sequence[str],
    live: Live,
) -> DrivingTable:
    (part,) = call.query.parts
    if not returned:
        run_clauses(run, _body(run, call, part, frame, {}), clauses, nothing)
        return frame.only(live)
    carried = {hidden(f"outer {name}"): name for name in frame.columns if live(name)}
    needed = also(nothing, [*carried, *filter(live, returned)])
    result = settled(
        run, run_clauses(run, _body(run, call, part, frame, carried), _as_with(clauses), needed), needed
    )
    result = result.renamed({carried.get(name, name): name for name in result.variables})
    constants = {**frame.constants, **result.constants}
    return replace(result, constants=constants, kept=frame.kept, imported=frame.imported).only(live)


def _call_part(
    run: Run, outer: DrivingTable, call: s.CallSubquery, part: s.SingleQuery, returned: Sequence[str]
) -> list[dict[str, Held]]:
    """Values come back as jsonb, as the parts of a UNION need not agree on their types."""
    needed = also(nothing, returned)
    result = run_clauses(run, _body(run, call, part, outer, {}), _as_with(part.clauses), needed)
    if not returned:
        return []
    step = WriteStep(run, result)
    rows = step.open()
    for name in returned:
        if len(call.query.parts) > 1 or not isinstance(rows.visible[name], Entity):
            rows.variables[name] = Fragment(as_value(step.context, rows.visible[name]).boxed)
    return _rows_of(run, step.execute(step.capture(rows, needed), needed)[0])


def _rows_of(run: Run, frame: DrivingTable) -> list[dict[str, Held]]:
    return [{**frame.constants, **row} for row in each_row(run, frame)]
