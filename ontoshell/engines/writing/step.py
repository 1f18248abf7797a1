"""One SQL statement of a write: it opens a frame, does its work in CTEs, and gives the next frame."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from operator import itemgetter
from typing import Any

from ontoshell.compiler.context import Context
from ontoshell.compiler.lookahead import Lookahead
from ontoshell.compiler.row_order import OrderKey, RowOrder
from ontoshell.compiler.rows import Rows, Slot
from ontoshell.compiler.terms import Entity, Term, as_entity, as_value, looked_up
from ontoshell.compiler.values.fragments import Fragment, Type, expect
from ontoshell.cypher import syntax as s
from ontoshell.engines.writing import snapshots
from ontoshell.engines.writing.budget import Limit
from ontoshell.engines.writing.clauses import BindPath, JoinRecords, TakeSnapshots, passes_on
from ontoshell.engines.writing.driving_table import DrivingTable, Held, Live, is_hidden
from ontoshell.engines.writing.locking import LockMode, RowLock, lock_count, overtaken
from ontoshell.engines.writing.replay import Cell, Tally
from ontoshell.engines.writing.run import Run
from ontoshell.model.errors import Blocked
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import With
from ontoshell.sql.tree import (
    FALSE,
    TRUE,
    Argument,
    Column,
    Part,
    Sql,
    commas,
    raw,
    separated,
)

_INTEGER = re.compile(r"-?\d+")


@frozen
class Captured:
    """A CTE that has `ord` and a column for each slot. The `constants` are as the step found them."""

    name: str
    slots: Mapping[str, Slot]
    constants: tuple[str, ...]

    def column(self, variable: str) -> Sql:
        return Column(self.name, self.slots[variable].column)


class WriteStep:
    def __init__(self, run: Run, frame: DrivingTable) -> None:
        self.run, self.frame, self.applier = run, frame, run.applier
        self.context = Context(
            run.applier.tables(), run.resolved, run.parameters, typed_properties=run.typed_properties
        )
        self._ctes: dict[str, Part] = {}
        self._inlined: set[str] = set()
        self._counts: list[tuple[Sql, Mapping[str, int], int]] = []
        self._locks: list[RowLock] = []  # for the next capture to take
        self._overtaken: list[Sql] = []
        self._limit: Limit = "changed"
        self._planned: Part = "0"  # SQL for the number of elements that it is about to write
        self._touched: list[Sql] = []
        self._reports: list[tuple[Sql, Callable[[str], None]]] = []
        self.real_ids: dict[int, int] = {}  # for an applier whose new ids are only placeholders
        self._constants = {name: self._constant(held) for name, held in frame.constants.items()}

    # Building

    def bind(self, text: str | None, sql_type: str) -> Sql:
        return raw("{}::{}", Argument(text), sql_type)

    def cte(self, hint: str, sql: Sql) -> str:
        name = self.context.alias(hint)
        self._ctes[name] = sql
        return name

    def count(self, counter: str, sql: Sql) -> None:
        """Add the value of an expression to a counter, once the statement has run."""
        self._counts.append((sql, {counter: 1}, 0))

    def count_rows(self, cte: Part, counters: Mapping[str, int] | None = None, written: int = 1) -> None:
        """Each row of a CTE adds so much to these counters, and stands for so many rows written."""
        self._counts.append((raw("(SELECT count(*) FROM {})", cte), counters or {}, written))

    def count_changed(self, cte: str, counters: Mapping[str, int] | None = None) -> None:
        """Like `count_rows`, for a CTE that gives the `id` of each element that it changed or deleted."""
        self.count_rows(cte, counters)
        if self.run.budget.applies("changed"):
            self._touched.append(raw("SELECT id FROM {}", cte))

    def report(self, sql: Sql, receive: Callable[[str], None]) -> None:
        """Hand on the value of a text expression once the statement has run, unless it is null."""
        self._reports.append((sql, receive))

    def integer_id(self, entity: Entity) -> Sql:
        return self.context.ids.to_integer(entity.id)

    def tables_of(self, term: Entity | Fragment) -> list[str]:
        return self.applier.tables_of(term.type, term.names if isinstance(term, Entity) else ())

    def lock_count(self, tables: Iterable[str], ids: Sql) -> Sql:
        return lock_count(self.applier.versions(table, ids) for table in tables)

    def within(self, limit: Limit, planned: Sql) -> Sql:
        """A condition for its writes: false if the `planned` number of elements would pass the limit."""
        if not self.run.budget.applies(limit):
            return TRUE
        self._limit, self._planned = limit, raw("(TABLE {})", self.cte("planned", raw("SELECT {}", planned)))
        room = self.bind(str(self.run.budget.room(limit, self.run.counters)), "numeric")
        return raw("{} <= {}", self._planned, room)

    def rows_if(self, condition: Sql, source: str) -> str:
        """All the rows of a CTE, or none."""
        if condition is TRUE:
            return source
        name = self.cte("checked", raw("SELECT * FROM {} WHERE {}", source, condition))
        self._inlined.add(name)
        return name

    def open(self) -> Rows:
        """The frame's rows, with its pending clauses applied."""
        source, slots = self._source()
        rows = self.rows_over(source, slots, tuple(self._constants))
        for at, clause in enumerate(self.frame.pending):
            self._apply(rows, clause, self.frame.pending[at + 1 :])
        if self.frame.pending:
            self.lock_targets(rows, rows.variables)
        return rows

    def lock_targets(self, rows: Rows, names: Iterable[str]) -> None:
        """Lock the elements in those of these variables that the write changes or deletes."""
        for name in names:
            term = rows.variables[name]
            if isinstance(term, Entity) and (mode := self.run.lock_modes.get(name)):
                self._locks.append(RowLock(self.integer_id(term), self.tables_of(term), mode))

    def lock(self, target: s.Expression, term: Term, lock: RowLock) -> None:
        """For a target such as a path or an item of a list. A variable is locked where it is found."""
        is_variable = isinstance(target, s.Variable) and target.name in self.run.lock_modes
        if not (is_variable and isinstance(term, Entity)):
            self._locks.append(lock)

    def rows_over(self, source: Part | None, slots: Mapping[str, Slot], constants: tuple[str, ...]) -> Rows:
        rows = Rows(self.context) if source is None else Rows.over(self.context, source, slots, "ord")
        for name in constants:
            (rows.outer if name in self.frame.imported else rows.variables)[name] = self._constants[name]
        rows.kept += [name for name in self.frame.kept if name in rows.variables]
        return rows

    def capture(self, rows: Rows, live: Live, *, ordered: bool = True) -> Captured:
        """Compute the live variables once, for all the CTEs that follow."""
        terms = {name: term for name, term in rows.visible.items() if live(name)}
        constants = tuple(name for name, term in terms.items() if term is self._constants.get(name))
        rows.variables = {name: term for name, term in terms.items() if term is not self._constants.get(name)}
        columns, slots = rows.store()
        locks = {f"lock{at}": lock for at, lock in enumerate(self._locks)}
        self._locks = []
        columns |= {column: lock.ids for column, lock in locks.items()}
        name = self.cte("frame", rows.select({"ord": rows.ordinal() if ordered else "0::bigint", **columns}))
        if (is_stale := self.run.is_stale) is not None:
            self.run.is_stale = None
            self._overtaken.append(raw("(TABLE {})", self.cte("stale", raw("SELECT {}", is_stale))))
            name = self.rows_if(raw("NOT {}", self._overtaken[-1]), name)
        return Captured(self._locked(name, locks) if locks else name, slots, constants)

    def _locked(self, source: str, locks: Mapping[str, RowLock]) -> str:
        """The rows of `source` once their locks are held, or none if they are out of date by then."""
        wanted: dict[tuple[str, LockMode], list[Sql]] = {}
        for column, lock in locks.items():
            ids = raw("SELECT {} FROM {}", raw("unnest({})", column) if lock.is_array else column, source)
            for table in lock.tables:
                wanted.setdefault((table, lock.mode), []).append(ids)
        tests = [
            overtaken(self.applier.versions(table, separated(" UNION ALL ", ids)), mode)
            for (table, mode), ids in sorted(wanted.items(), key=itemgetter(0))
        ]
        self._overtaken.append(
            raw("(TABLE {})", self.cte("locks", raw("SELECT {}", separated(" OR ", tests))))
        )
        return self.rows_if(raw("NOT {}", self._overtaken[-1]), source)

    # Running

    def statement(self, query: Sql) -> Sql:
        """`query` under the CTEs."""
        return With(self._ctes, query, inlined=self._inlined)

    def execute(self, captured: Captured, live: Live, *figures: Part) -> tuple[DrivingTable, list[Any]]:
        """The next frame, and the values of the expressions in `figures`."""
        slots = {name: slot for name, slot in captured.slots.items() if live(name)}
        table = self._spill(captured, slots) if slots and self.applier.spills and self._is_large() else None
        cells: list[Part] = []
        for slot in slots.values():
            array = raw("array_agg({})", slot.column)
            cells += [
                "NULL"
                if table
                else raw("CASE count(*) WHEN 1 THEN ({0})[1]::text ELSE {0}::text END", array),
                snapshots.found_in(slot),
            ]
        touched = raw("ARRAY({})", separated(" UNION ALL ", self._touched)) if self._touched else "NULL"
        checks = [separated(" OR ", self._overtaken or [FALSE]), self._planned, touched]
        tallies: list[Part] = [*(sql for sql, _, _ in self._counts), *(sql for sql, _ in self._reports)]
        selected = commas([*checks, "count(*)", *cells, *tallies, *figures])
        source = (
            raw("(SELECT * FROM {} ORDER BY ord) AS rows", captured.name)
            if slots and not table
            else captured.name
        )
        self.applier.before_step(self.run)
        for tries in count(1):
            (row,) = self.run.execute(self.statement(raw("SELECT {} FROM {}", selected, source)))
            is_overtaken, _, _, size, *answers = row
            if not is_overtaken:
                break
            if tries >= self.applier.most_lock_tries:
                raise Blocked(
                    "An element that this statement changes could not be locked. Row-level security lets "
                    "this user read it but not change it, or other sessions keep changing it."
                )
            self.run.begin()  # so that the locks last, and the next try cannot lose them again
        tally = Tally(self._limit, len(slots), [each[1:] for each in self._counts], len(self._reports))
        tally.apply(self.run, row)
        if (trace := self.run.trace) is not None and self.run.last_sql:
            for at in range(0, 2 * len(slots), 2):
                if answers[at] is not None:
                    answers[at] = cell = Cell(answers[at])
                    cell.source = len(trace), len(row) - len(answers) + at
            trace.append((self.run.last_sql, tally, row))

        values = iter(answers)
        columns = {name: Held(slot, next(values), bool(next(values))) for name, slot in slots.items()}
        values = iter(answers[2 * len(slots) + len(self._counts) :])
        for _, receive in self._reports:
            if (text := next(values)) is not None:
                receive(text)
        if self.real_ids:
            columns = {name: self._renumbered(held) for name, held in columns.items()}
        constants = {name: self.frame.constants[name] for name in captured.constants if live(name)}
        frame = replace(self.frame, size=size, columns=columns, constants=constants, table=table, pending=())
        if table:
            self.run.connection.execute(f"ANALYZE {table} (ord)")
        if size == 1:
            single = each_row(self.run, frame)[0] if table else columns
            frame = replace(frame, columns={}, constants={**constants, **single}, table=None)
        return frame, list(values)

    def _renumbered(self, held: Held) -> Held:
        if held.slot.kind == "value" or held.text is None:
            return held
        text = _INTEGER.sub(lambda found: str(self.real_ids.get(int(found[0]), found[0])), held.text)
        return replace(held, text=text)

    def _is_large(self) -> bool:
        joins = (clause for clause in self.frame.pending if isinstance(clause, JoinRecords))
        return self.frame.table is not None or any(join.large for join in joins)

    def _spill(self, captured: Captured, slots: Mapping[str, Slot]) -> str:
        """The rows of a large file stay on the server."""
        types = {"ord": "bigint", **{slot.column: slot.sql_type for slot in slots.values()}}
        table = self.run.temporary_table(", ".join(f"{column} {type_}" for column, type_ in types.items()))
        self.cte("spilled", raw("INSERT INTO {} SELECT {} FROM {}", table, commas(types), captured.name))
        return table

    # Opening

    def _constant(self, held: Held) -> Term:
        slot = held.slot
        sql = self.bind(held.text, slot.sql_type)
        if slot.kind != "value":
            return looked_up(
                self.context, Type(slot.kind), self.context.ids.from_integer(sql), self._names(slot)
            )
        if held.has_snapshots and self.run.snapshots_stale:
            sql = raw("(SELECT {})", snapshots.refreshed(self.context, slot.value.at(sql)))
        return replace(slot.value.at(sql), deferred=sql)  # so that a row that is filtered out can't fail

    def _source(self) -> tuple[Sql | None, dict[str, Slot]]:
        frame = self.frame
        if not frame.columns:
            size = frame.size
            return (None if size == 1 else raw("(SELECT generate_series(1, {}) AS ord)", size)), {}
        slots = {
            name: replace(held.slot, column=f"u{at}", names=self._names(held.slot))
            for at, (name, held) in enumerate(frame.columns.items())
        }
        if frame.table is None:
            arrays = commas(
                self.bind(held.text, f"{held.slot.sql_type}[]") for held in frame.columns.values()
            )
            stored = [slot.column for slot in slots.values()]
            relation = raw("unnest({}) WITH ORDINALITY AS held({}, ord)", arrays, commas(stored))
        else:
            stored = [held.slot.column for held in frame.columns.values()]
            relation = raw("{} AS held", frame.table)
        selected, fence = [raw("ord")], ""
        for column, slot, held in zip(stored, slots.values(), frame.columns.values(), strict=True):
            sql: Sql = Column("held", column)
            if held.has_snapshots and self.run.snapshots_stale:
                sql, fence = snapshots.refreshed(self.context, slot.value.at(sql)), " OFFSET 0"
            selected.append(raw("{} AS {}", sql, slot.column))
        return raw("(SELECT {} FROM {}{})", commas(selected), relation, fence), slots

    def _apply(self, rows: Rows, clause: s.Clause, later: tuple[s.Clause, ...]) -> None:
        match clause:
            case BindPath(variable, parts):
                kinds = (Type.NODE, Type.RELATIONSHIP)
                rows.variables[variable.name] = rows.path(
                    [
                        as_entity(self.context, rows.term(part), kinds[at % 2], "a path")
                        for at, part in enumerate(parts)
                    ]
                )
                for part in parts:
                    if is_hidden(part.name):
                        del rows.variables[part.name]
            case TakeSnapshots(nodes_too):
                self.take_snapshots(rows, nodes_too=nodes_too)
            case JoinRecords():
                self._join_records(rows, clause)
            case _:
                unchanged = self._constants_passed_on(rows, clause)
                # A write may follow, and sees every row and every variable.
                rows.apply(clause, Lookahead((*later, s.Return(s.Projection((), star=True)))))
                rows.variables |= unchanged

    def _constants_passed_on(self, rows: Rows, clause: s.Clause) -> dict[str, Term]:
        """They must stay constants past a WITH, or a long list would be copied into every row."""
        if not isinstance(clause, s.With):
            return {}
        constants = {name: term for name, term in rows.variables.items() if term is self._constants.get(name)}
        return {name: term for name, term in constants.items() if passes_on(clause.projection, name)}

    def take_snapshots(self, rows: Rows, *, nodes_too: bool) -> None:
        for name, term in rows.variables.items():
            if isinstance(term, Entity) and (nodes_too or term.type is Type.RELATIONSHIP):
                # Looked up, not joined, so that one which is never stored costs nothing.
                rows.variables[name] = as_value(
                    self.context, looked_up(self.context, term.type, term.id, term.names)
                )

    def _join_records(self, rows: Rows, clause: JoinRecords) -> None:
        alias = self.context.alias("csv")
        arguments = [self.bind(str(argument.value), "text") for argument in clause.arguments]
        rows.query.add(raw(clause.records, *arguments), alias)
        if clause.file_filter is not None:
            rows.query.conditions.append(
                raw("{}.file = {}", alias, expect(rows.value(clause.file_filter), Type.INTEGER, ""))
            )
        rows.order = rows.order.then(RowOrder((OrderKey.position(Column(alias, "line")),)))
        type_ = Type.MAP if clause.headers else Type.LIST
        item = Type.STRING if clause.of_csv else Type.ANY
        rows.variables[clause.variable.name] = Fragment(Column(alias, "record"), type_, item)
        if clause.of_csv:
            rows.variables[s.LINE_NUMBER] = Fragment(Column(alias, "line"), Type.INTEGER)
            path = raw("({}::text[])[{}.file + 1]", self.bind(str(clause.paths.value), "text"), alias)
            rows.variables[s.FILE_NAME] = Fragment(path, Type.STRING)

    def _names(self, slot: Slot) -> tuple[str, ...]:
        """A relationship keeps its type, but a node may have lost the label that it was found by."""
        return slot.names if slot.kind == "relationship" or self.applier.keeps_labels else ()


def settled(run: Run, frame: DrivingTable, live: Live) -> DrivingTable:
    """The frame with nothing pending, and only the live variables."""
    if not frame.pending:
        return frame.only(live)
    step = WriteStep(run, frame)
    return step.execute(step.capture(step.open(), live), live)[0]


def each_row(run: Run, frame: DrivingTable) -> list[dict[str, Held]]:
    """The columns of a frame that has nothing pending, as constants for one row at a time."""
    if not frame.columns:
        return [{} for _ in range(frame.size)]
    step = WriteStep(run, replace(frame, constants={}))
    rows = step.open()
    columns, _ = rows.store()
    rows.query.order_by = rows.order.items()
    sql = rows.select({column: raw("({})::text", value) for column, value in columns.items()})
    return [
        {
            name: replace(held, text=text)
            for (name, held), text in zip(frame.columns.items(), cells, strict=True)
        }
        for cells in run.execute(step.statement(sql))
    ]


def single(frame: DrivingTable, row: Mapping[str, Held]) -> DrivingTable:
    """One of `each_row` as a frame of its own."""
    return DrivingTable(constants={**frame.constants, **row}, imported=frame.imported)
