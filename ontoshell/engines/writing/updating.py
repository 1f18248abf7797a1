"""SET and REMOVE.

All the values that arrive here together are computed before any is written, so a swap works. The
exception is a value that reads the property it sets: as in `n.count = n.count + 1`, each row then builds on
the row before, and on whatever other sessions have committed.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ontoshell.compiler.rows import Rows
from ontoshell.compiler.terms import Entity, Term, as_entity, as_value
from ontoshell.compiler.values.codec import TAG
from ontoshell.compiler.values.entities import storable
from ontoshell.compiler.values.fragments import Fragment, Type, quote, require
from ontoshell.compiler.values.kinds import ENTITIES
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import replace_free, variable_names
from ontoshell.engines.writing import dependence
from ontoshell.engines.writing.clauses import ChangeLabels
from ontoshell.engines.writing.creating import key_count, storable_map
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden
from ontoshell.engines.writing.locking import RowLock
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import Captured, WriteStep
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Column, Sql, commas, helper, raw, separated

_REPLACES = raw("jsonb_build_object({}, NULL)", quote(TAG))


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
    run: Run, frame: DrivingTable, clause: s.Set, live: Live, only: s.Expression | None = None
) -> DrivingTable:
    """With `only`, the rows where it does not hold are passed on unchanged."""
    changes = _changes(clause)
    step = WriteStep(run, frame)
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
    run: Run, frame: DrivingTable, clause: ChangeLabels, live: Live, only: s.Expression | None = None
) -> DrivingTable:
    step = WriteStep(run, frame)
    rows = step.open()
    target = hidden("target")
    term = rows.term(clause.variable)
    node = as_entity(step.context, term, Type.NODE, "a change of labels")
    step.lock(clause.variable, term, RowLock(step.integer_id(node), step.tables_of(node), "NO KEY UPDATE"))
    rows.variables[target] = Fragment(_where(rows, only, step.integer_id(node)), Type.INTEGER)
    captured = step.capture(rows, also(live, [target]))
    run.applier.change_labels(step, clause, raw("SELECT {} FROM {}", captured.column(target), captured.name))
    frame = step.execute(captured, live)[0]
    run.snapshots_stale = True
    return frame


def _changes(clause: s.Set) -> list[_Change]:
    by_target: dict[s.Expression, list[s.SetItem]] = {}
    for item in clause.items:
        by_target.setdefault(dependence.target(item), []).append(item)
    return [_Change(target, tuple(items), at) for at, (target, items) in enumerate(by_target.items())]


def _where(rows: Rows, condition: s.Expression | None, sql: Sql) -> Sql:
    return sql if condition is None else raw("(CASE WHEN {} THEN {} END)", rows.condition(condition), sql)


def _bind_target(step: WriteStep, rows: Rows, change: _Change, only: s.Expression | None) -> list[str]:
    """Gives the tables that the target can be in."""
    term = rows.term(change.target)
    if not isinstance(term, Entity):
        term = as_value(step.context, term)
        try:
            require(term, ENTITIES, "setting a property")
        except StatementError as error:
            error.span = change.target.span
            raise
    id_sql = step.integer_id(term) if isinstance(term, Entity) else helper("id_to_change", term.sql)
    rows.variables[change.id] = Fragment(_where(rows, only, id_sql), Type.INTEGER)
    tables = step.tables_of(term)
    step.lock(change.target, term, RowLock(rows.value(s.Variable(change.id)).sql, tables, "NO KEY UPDATE"))
    return tables


def _bind_patch(rows: Rows, change: _Change) -> None:
    id_sql = rows.value(s.Variable(change.id)).sql
    rows.variables[change.patch] = Fragment(
        raw("(CASE WHEN {} IS NOT NULL THEN {} END)", id_sql, _patch(rows, change)), Type.MAP
    )


def _patch(rows: Rows, change: _Change) -> Sql:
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


def _extended(rows: Rows, patches: list[Sql], items: Sequence[s.SetItem]) -> Sql:
    entries: list[s.MapEntry] = []
    for item in (*items, None):
        if isinstance(item, s.SetProperty) and not isinstance(item.target, s.DynamicProperty):
            entries.append(s.MapEntry(item.target.key, item.value))
            continue
        if entries:
            patches.append(storable_map(rows, s.MapLiteral(tuple(entries))))
            entries = []
        if isinstance(item, s.SetProperty) and isinstance(item.target, s.DynamicProperty):
            key = helper("checked_name", rows.value(item.target.computed_key).boxed, quote("a property"))
            patches.append(raw("jsonb_build_object({}, {})", key, storable(rows.value(item.value))))
        elif isinstance(item, s.SetProperties):
            patch = storable_map(rows, item.value)
            patches = [*patches, patch] if item.merge else [_REPLACES, patch]
    return raw("({})", separated(" || ", patches))


def _with_other_targets_read(rows: Rows, change: _Change, changes: Sequence[_Change]) -> _Change:
    """The change is made later, so it must read the clause's other targets now."""
    others = {each.target for each in changes if each is not change and isinstance(each.target, s.Variable)}

    def read_now(node: s.Node) -> s.Node | None:
        if isinstance(node, s.Property) and node.subject in others:
            name = hidden(f"read {len(rows.variables)}")
            rows.variables[name] = rows.value(node)
            return s.Variable(name)
        return None

    return replace(change, items=tuple(replace_free(item, read_now) for item in change.items))


def _patches(captured: Captured, changes: Sequence[_Change]) -> Sql:
    """A query of id, patch and assigned, with the patches of one element merged in the order of the rows."""
    values = commas(
        raw("({}, {}, {})", c.number, captured.column(c.id), captured.column(c.patch)) for c in changes
    )
    return raw(
        "SELECT id, ontoshell.merged(patch ORDER BY ord, number) AS patch, sum({}) AS assigned "
        "FROM {}, LATERAL (VALUES {}) AS each(number, id, patch) WHERE id IS NOT NULL GROUP BY id",
        key_count(helper("without_nulls", "patch")),
        captured.name,
        values,
    )


def _update(step: WriteStep, patches: Sql, tables: Collection[str]) -> None:
    step.applier.update(step, step.cte("patches", patches), tables)


def _lock(step: WriteStep, captured: Captured, change: _Change, tables: Sequence[str]) -> Sql:
    """Locks the targets, so that the next statement reads their latest values.

    True if one comes twice, or has just been deleted by another session.
    """
    ids = raw("SELECT {} FROM {}", captured.column(change.id), captured.name)
    locked = step.lock_count(tables, ids)
    return raw("{} < (SELECT count({}) FROM {})", locked, captured.column(change.id), captured.name)


def _accumulate(
    run: Run, frame: DrivingTable, change: _Change, tables: Sequence[str], live: Live, repeated: bool
) -> DrivingTable:
    step = WriteStep(run, frame)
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


def _folded(step: WriteStep, captured: Captured, change: _Change, tables: Sequence[str]) -> Sql:
    """Like `_patches`, by a recursion that applies each element's rows to its properties one after another.

    The rows are packed into one array, since a join to them could be planned as a scan for each turn.
    """
    slots = {name: slot for name, slot in captured.slots.items() if name in change.variables}
    id_sql = captured.column(change.id)
    ranked = step.cte(
        "ranked",
        raw(
            "SELECT {0} AS id, (row_number() OVER (ORDER BY {0}, ord) - 1)::integer AS place, "
            "ARRAY[{1}]::text[] AS cells FROM {2} WHERE {0} IS NOT NULL",
            id_sql,
            commas(raw("{}::text", slot.column) for slot in slots.values()),
            captured.name,
        ),
    )
    packed = step.cte("packed", raw("SELECT jsonb_agg(cells ORDER BY place) AS cells FROM {}", ranked))
    unpacked = separated(
        "",
        (
            raw(", (cells ->> {})::{} AS {}", at, slot.sql_type, slot.column)
            for at, slot in enumerate(slots.values())
        ),
    )
    cells = raw("SELECT (SELECT cells FROM {}) -> turn.place OFFSET 0", packed)
    row = raw("(SELECT 0 AS ord{} FROM ({}) AS row(cells))", unpacked, cells)
    rows = step.rows_over(row, slots, captured.constants)
    assert isinstance(change.target, s.Variable)
    rows.variables[change.target.name] = _with_properties(rows.term(change.target), Column("turn", "props"))
    patch = rows.select({"patch": _patch(rows, change)})
    ids = raw("SELECT id FROM {}", ranked)
    stored = separated(" UNION ALL ", (step.applier.properties(table, ids) for table in tables))
    return raw(
        "WITH RECURSIVE turn(id, place, last, props, assigned) AS (\n"
        "SELECT id, place, last, props, 0\n"
        "FROM (SELECT id, min(place) AS place, max(place) AS last FROM {ranked} GROUP BY id) AS runs\n"
        "JOIN ({stored}) AS stored USING (id)\n"
        "UNION ALL\n"
        "SELECT id, place + 1, last, {props}, assigned + {key_count}\n"
        "FROM turn, LATERAL ({patch} OFFSET 0) AS next WHERE place <= last)\n"
        "SELECT id, {replaces} || props AS patch, assigned FROM turn WHERE place > last",
        ranked=ranked,
        stored=stored,
        props=helper("without_nulls", helper("patched", "props", "patch")),
        key_count=key_count(helper("without_nulls", "patch")),
        patch=patch,
        replaces=_REPLACES,
    )


def _with_properties(term: Term, properties: Sql) -> Term:
    if isinstance(term, Entity):
        return term.with_properties(properties)
    assert isinstance(term, Fragment)
    return term.at(raw("({} || jsonb_build_object('properties', {}))", term.sql, properties))
