"""SET and REMOVE.

All the values that arrive here together are computed before any is written, so a swap works. The
exception is a value that reads the property it sets: as in `n.count = n.count + 1`, each row then builds on
the row before, and on whatever other sessions have committed.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

from ontoshell.compiler import Entity, Rows, Term, as_entity, as_value
from ontoshell.compiler.values.codec import TAG
from ontoshell.compiler.values.fragments import Fragment, Type, helper, quote, require
from ontoshell.compiler.values.kinds import ENTITIES
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.builtin.writes import dependence
from ontoshell.engines.builtin.writes.clauses import ChangeLabels
from ontoshell.engines.builtin.writes.creating import key_count, storable_map
from ontoshell.engines.builtin.writes.frames import Frame, Live, also, hidden
from ontoshell.engines.builtin.writes.locking import RowLock, lock_count, tables_of
from ontoshell.engines.builtin.writes.run import Run
from ontoshell.engines.builtin.writes.step import Captured, Step
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen

_REPLACES = f"jsonb_build_object({quote(TAG)}, NULL)"


@frozen
class _Change:
    """What a clause does to one target. In a frame, `id` and `patch` are the variables that hold those."""

    target: s.Expression
    items: tuple[s.SetItem, ...]
    number: int

    @property
    def id(self) -> str:
        return hidden(f"target {self.number}")

    @property
    def patch(self) -> str:
        return hidden(f"patch {self.number}")

    @property
    def variables(self) -> set[str]:
        return {name for item in self.items for name in variable_names(item)}


def set_properties(
    run: Run, frame: Frame, clause: s.Set, live: Live, only: s.Expression | None = None
) -> Frame:
    """With `only`, the rows where it does not hold are passed on unchanged."""
    changes = _changes(clause)
    step = Step(run, frame)
    rows = step.open()
    tables = {change.number: _bind_target(step, rows, change, only) for change in changes}
    cumulative = [change for change in changes if dependence.reads_what_it_sets(change.items)]
    direct = [change for change in changes if change not in cumulative]
    if cumulative:
        run.begin()
    for change in direct:
        _bind_patch(rows, change)
    if len(changes) > 1:
        cumulative = [_with_other_targets_read(rows, change, changes) for change in cumulative]

    def needing(remaining: Sequence[_Change]) -> Live:
        return also(live, (name for change in remaining for name in (change.id, *change.variables)))

    captured = step.capture(
        rows, also(needing(cumulative), (name for c in direct for name in (c.id, c.patch)))
    )
    if direct:
        _update(step, _patches(captured, direct), {table for each in direct for table in tables[each.number]})
    figures = [_lock(step, captured, change, tables[change.number]) for change in cumulative]
    frame, repeats = step.execute(captured, needing(cumulative), *figures)
    run.snapshots_stale = True
    for at, (change, repeated) in enumerate(zip(cumulative, repeats, strict=True)):
        later = needing(cumulative[at + 1 :])
        frame = _accumulate(run, frame, change, tables[change.number], later, repeated and frame.size > 1)
    return frame


def change_labels(
    run: Run, frame: Frame, clause: ChangeLabels, live: Live, only: s.Expression | None = None
) -> Frame:
    step = Step(run, frame)
    rows = step.open()
    target = hidden("target")
    term = rows.term(clause.variable)
    node = as_entity(step.context, term, Type.NODE, "a change of labels")
    step.lock(clause.variable, term, RowLock(node.id, [run.graph.nodes], "NO KEY UPDATE"))
    rows.variables[target] = Fragment(_where(rows, only, node.id), Type.INTEGER)
    captured = step.capture(rows, also(live, [target]))

    names = [quote(name) for name in dict.fromkeys(label.name for label in clause.labels)]
    listed = f"ARRAY[{', '.join(names)}]"
    if clause.add:
        labels = (
            f"n.labels || ARRAY(SELECT label FROM unnest({listed}) AS label WHERE label <> ALL (n.labels))"
        )
    else:
        labels = reduce(lambda sql, name: f"array_remove({sql}, {name})", names, "n.labels")
    before = f"(SELECT cardinality(was.labels) FROM {run.graph.nodes} was WHERE was.id = n.id)"
    differs = (
        f"n.id IN (SELECT {captured.column(target)} FROM {captured.name}) "
        f"AND {f'NOT n.labels @> {listed}' if clause.add else f'n.labels && {listed}'}"
    )
    allowed = step.within("changed", f"count(*) FROM {run.graph.nodes} n WHERE {differs}")
    changed = step.cte(
        "changed",
        f"UPDATE {run.graph.nodes} n SET labels = {labels} WHERE {differs} AND {allowed} "
        f"RETURNING n.id, {f'abs(cardinality(n.labels) - {before})' if len(names) > 1 else '1'} AS labels",
    )
    step.count_changed(changed)
    step.count("labels-added" if clause.add else "labels-removed", f"(SELECT sum(labels) FROM {changed})")
    frame = step.execute(captured, live)[0]
    run.snapshots_stale = True
    return frame


def _changes(clause: s.Set) -> list[_Change]:
    by_target: dict[s.Expression, list[s.SetItem]] = {}
    for item in clause.items:
        by_target.setdefault(dependence.target(item), []).append(item)
    return [_Change(target, tuple(items), at) for at, (target, items) in enumerate(by_target.items())]


def _where(rows: Rows, condition: s.Expression | None, sql: str) -> str:
    return sql if condition is None else f"(CASE WHEN {rows.condition(condition)} THEN {sql} END)"


def _bind_target(step: Step, rows: Rows, change: _Change, only: s.Expression | None) -> list[str]:
    """Gives the tables that the target can be in."""
    term = rows.term(change.target)
    if not isinstance(term, Entity):
        term = as_value(step.context, term)
        try:
            require(term, ENTITIES, "setting a property")
        except StatementError as error:
            error.span = change.target.span
            raise
    id_sql = term.id if isinstance(term, Entity) else helper("id_to_change", term.sql)
    rows.variables[change.id] = Fragment(_where(rows, only, id_sql), Type.INTEGER)
    tables = tables_of(step.graph, term)
    step.lock(change.target, term, RowLock(rows.value(s.Variable(change.id)).sql, tables, "NO KEY UPDATE"))
    return tables


def _bind_patch(rows: Rows, change: _Change) -> None:
    id_sql = rows.value(s.Variable(change.id)).sql
    rows.variables[change.patch] = Fragment(
        f"(CASE WHEN {id_sql} IS NOT NULL THEN {_patch(rows, change)} END)", Type.MAP
    )


def _patch(rows: Rows, change: _Change) -> str:
    """A map for `ontoshell.patched`: a null removes its key, and `_REPLACES` removes all others."""
    first, *later = dependence.stages(change.items)
    patch = _extended(rows, [], first)
    variables = rows.variables
    for stage in later:
        assert isinstance(change.target, s.Variable)
        rows.variables = variables
        stored = rows.value(s.FunctionCall("properties", (change.target,))).sql
        so_far = helper("without_nulls", helper("patched", stored, patch))
        rows.variables = {**variables, change.target.name: _with_properties(rows.term(change.target), so_far)}
        patch = _extended(rows, [patch], stage)
    rows.variables = variables
    return patch


def _extended(rows: Rows, patches: list[str], items: Sequence[s.SetItem]) -> str:
    entries: list[s.MapEntry] = []
    for item in (*items, None):
        if isinstance(item, s.SetProperty):
            entries.append(s.MapEntry(item.target.key, item.value))
            continue
        if entries:
            patches.append(storable_map(rows, s.MapLiteral(tuple(entries))))
            entries = []
        if isinstance(item, s.SetProperties):
            patch = storable_map(rows, item.value)
            patches = [*patches, patch] if item.merge else [_REPLACES, patch]
    return f"({' || '.join(patches)})"


def _with_other_targets_read(rows: Rows, change: _Change, changes: Sequence[_Change]) -> _Change:
    """The change is made later, so it must read the clause's other targets now."""
    others = {each.target for each in changes if each is not change and isinstance(each.target, s.Variable)}

    def read_now(node: s.Node) -> s.Node | None:
        if isinstance(node, s.Property) and node.subject in others:
            name = hidden(f"read {len(rows.variables)}")
            rows.variables[name] = rows.value(node)
            return s.Variable(name)
        return None

    return replace(change, items=tuple(s.transform(item, read_now) for item in change.items))


def _patches(captured: Captured, changes: Sequence[_Change]) -> str:
    """A query of id, patch and assigned, with the patches of one element merged in the order of the rows."""
    values = ", ".join(f"({c.number}, {captured.column(c.id)}, {captured.column(c.patch)})" for c in changes)
    return (
        f"SELECT id, ontoshell.merged(patch ORDER BY ord, number) AS patch, "
        f"sum({key_count(helper('without_nulls', 'patch'))}) AS assigned "
        f"FROM {captured.name}, LATERAL (VALUES {values}) AS each(number, id, patch) "
        "WHERE id IS NOT NULL GROUP BY id"
    )


def _update(step: Step, patches: str, tables: Collection[str]) -> None:
    """Every assignment counts as a property set, and so does each removal of one that was there."""
    source = step.cte("patches", patches)
    patched = helper("without_nulls", helper("patched", "t.props", "c.patch"))
    if step.graph.relationships in tables:
        tables = {table for table in tables if table not in step.graph.types.values()}
    differs = f"t.id = c.id AND (c.assigned > 0 OR {patched} <> t.props)"
    planned = (f"(SELECT count(*) FROM {table} t, {source} c WHERE {differs})" for table in sorted(tables))
    allowed = step.within("changed", " + ".join(planned))
    for table in sorted(tables):
        removed = (
            f"SELECT count(*) FROM {table} was, jsonb_object_keys(was.props) AS key "
            "WHERE was.id = t.id AND NOT t.props ? key"
        )
        changed = step.cte(
            "changed",
            f"UPDATE {table} t SET props = {patched} FROM {source} c "
            f"WHERE {differs} AND {allowed} RETURNING t.id, c.assigned + "
            f"CASE WHEN c.patch <> {helper('without_nulls', 'c.patch')} THEN ({removed}) ELSE 0 END AS n",
        )
        step.count_changed(changed)
        step.count("properties-set", f"(SELECT sum(n) FROM {changed})")


def _lock(step: Step, captured: Captured, change: _Change, tables: Sequence[str]) -> str:
    """Locks the targets, so that the next statement reads their latest values.

    True if one comes twice, or has just been deleted by another session.
    """
    ids = f"SELECT {captured.column(change.id)} FROM {captured.name}"
    locked = " + ".join(lock_count(table, ids) for table in tables)
    return f"{locked} < (SELECT count({captured.column(change.id)}) FROM {captured.name})"


def _accumulate(
    run: Run, frame: Frame, change: _Change, tables: Sequence[str], live: Live, repeated: bool
) -> Frame:
    step = Step(run, frame)
    rows = step.open()
    if repeated:
        captured = step.capture(rows, also(live, [change.id, *change.variables]))
        _update(step, _folded(step, captured, change, tables), tables)
    else:
        rows.variables[change.id] = Fragment(rows.value(s.Variable(change.id)).sql, Type.INTEGER)
        _bind_patch(rows, change)
        captured = step.capture(rows, also(live, [change.id, change.patch]))
        _update(step, _patches(captured, [change]), tables)
    return step.execute(captured, live)[0]


def _folded(step: Step, captured: Captured, change: _Change, tables: Sequence[str]) -> str:
    """Like `_patches`, by a recursion that applies each element's rows to its properties one after another.

    The rows are packed into one array, since a join to them could be planned as a scan for each turn.
    """
    slots = {name: slot for name, slot in captured.slots.items() if name in change.variables}
    id_sql = captured.column(change.id)
    ranked = step.cte(
        "ranked",
        f"SELECT {id_sql} AS id, (row_number() OVER (ORDER BY {id_sql}, ord) - 1)::integer AS place, "
        f"ARRAY[{', '.join(f'{slot.column}::text' for slot in slots.values())}]::text[] AS cells "
        f"FROM {captured.name} WHERE {id_sql} IS NOT NULL",
    )
    packed = step.cte("packed", f"SELECT jsonb_agg(cells ORDER BY place) AS cells FROM {ranked}")
    unpacked = "".join(
        f", (cells ->> {at})::{slot.sql_type} AS {slot.column}" for at, slot in enumerate(slots.values())
    )
    cells = f"SELECT (SELECT cells FROM {packed}) -> turn.place OFFSET 0"
    row = f"(SELECT 0 AS ord{unpacked} FROM ({cells}) AS row(cells))"
    rows = step.rows_over(row, slots, captured.constants)
    assert isinstance(change.target, s.Variable)
    rows.variables[change.target.name] = _with_properties(rows.term(change.target), "turn.props")
    patch = rows.select({"patch": _patch(rows, change)})
    stored = " UNION ALL ".join(f"SELECT id, props FROM {table}" for table in tables)
    return f"""
        WITH RECURSIVE turn(id, place, last, props, assigned) AS (
            SELECT id, place, last, props, 0
            FROM (SELECT id, min(place) AS place, max(place) AS last FROM {ranked} GROUP BY id) AS runs
            JOIN ({stored}) AS stored USING (id)
            UNION ALL
            SELECT id, place + 1, last, {helper("without_nulls", helper("patched", "props", "patch"))},
                assigned + {key_count(helper("without_nulls", "patch"))}
            FROM turn, LATERAL ({patch} OFFSET 0) AS next WHERE place <= last)
        SELECT id, {_REPLACES} || props AS patch, assigned FROM turn WHERE place > last"""


def _with_properties(term: Term, properties: str) -> Term:
    if isinstance(term, Entity):
        stored = term.column
        return replace(term, column=lambda name: properties if name == "props" else stored(name))
    assert isinstance(term, Fragment)
    return term.at(f"({term.sql} || jsonb_build_object('properties', {properties}))")
