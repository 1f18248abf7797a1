"""MERGE: match all rows at once, then make the pattern once for each different row that found nothing."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TypeVar

import psycopg

from ontoshell.compiler.lookahead import has_volatile_call
from ontoshell.compiler.rows import Slot
from ontoshell.compiler.values.fragments import Fragment, Type, literal
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import replace_free, variable_names
from ontoshell.engines.writing import creating, dependence
from ontoshell.engines.writing.applier import Properties
from ontoshell.engines.writing.clauses import (
    ChangeLabels,
    Element,
    RelationshipElement,
    elements_of,
    named,
    split_items,
)
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import Captured, WriteStep, each_row, settled, single
from ontoshell.engines.writing.updating import change_labels, set_properties
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.sql.tree import Raw, commas, raw

_CREATED = s.Variable(hidden("created"))
# What a creation clashed with may be deleted before it is matched; a true violation comes back.
_MOST_VAIN_TRIES = 3

_Pattern = TypeVar("_Pattern", s.NodePattern, s.RelationshipPattern)


class _KeysChanged(Exception):
    """ON CREATE or ON MATCH changed a property that the pattern asks for."""


def merge(run: Run, frame: DrivingTable, clause: s.Merge, live: Live) -> DrivingTable:
    clause = replace(clause, pattern=_with_own_values_repeated(clause.pattern))
    mentioned = variable_names(clause)
    if _may_interact(clause):
        frame = settled(run, frame, also(live, mentioned))
        if frame.size > 1:
            if not dependence.merges_interact(run.resolved, clause, frame.variables, frame.plain):
                with suppress(_KeysChanged), run.attempt():
                    return _Merge(run, clause, check_keys=True).apply(frame, live)
            return _row_by_row(run, frame, clause, live)
    return _Merge(run, clause, check_keys=False).apply(frame, live)


def _with_own_values_repeated(pattern: s.PathPattern) -> s.PathPattern:
    """In `(a {x: 1})-[:T]->({y: a.x})`, `a.x` is 1 whether the pattern is found or made."""
    values: dict[s.Node, s.Expression] = {}

    def repeated(element: _Pattern) -> _Pattern:
        if not isinstance(element.properties, s.MapLiteral):
            return element
        properties = element.properties
        if values and not {each.name for each in own}.isdisjoint(variable_names(properties)):
            properties = replace_free(properties, values.get)
        if element.variable:
            own.append(element.variable)
            certain = (entry for entry in properties.entries if not has_volatile_call(entry))
            values.update({s.Property(element.variable, entry.key): entry.value for entry in certain})
        return element if properties is element.properties else replace(element, properties=properties)

    if not pattern.relationships:
        return pattern
    own: list[s.Variable] = []
    nodes, relationships = [repeated(pattern.nodes[0])], []
    for relationship, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
        nodes.append(repeated(node))
        relationships.append(repeated(relationship))
    return replace(pattern, nodes=tuple(nodes), relationships=tuple(relationships))


def _may_interact(clause: s.Merge) -> bool:
    """The commonest forms are safe whatever the variables hold, and need not wait to find out."""
    pattern = clause.pattern
    return bool(
        clause.on_create
        or clause.on_match
        or len(pattern.relationships) > 1
        or any(each.direction == "both" for each in pattern.relationships)
        or dependence.reads_patterns(pattern)
    )


def _row_by_row(run: Run, frame: DrivingTable, clause: s.Merge, live: Live) -> DrivingTable:
    names = [
        name for name in {*frame.columns, *variable_names(clause.pattern)} - {*frame.constants} if live(name)
    ]
    merged = []
    for row in each_row(run, frame):
        result = _Merge(run, clause, check_keys=False).apply(single(frame, row), live)
        result = settled(run, result, live)
        merged += [{**result.constants, **each} for each in each_row(run, result)]
    return frame.with_rows([name for name in names if name in merged[0]], merged).only(live)


class _Merge:
    def __init__(self, run: Run, clause: s.Merge, *, check_keys: bool) -> None:
        self.run, self.clause = run, clause
        self.keys: dict[str, s.MapEntry] = {}  # the pattern's values that are computed once for each row
        pattern = named(clause.pattern)
        self.pattern = replace(
            pattern,
            variable=None,
            nodes=tuple(map(self._with_keys_named, pattern.nodes)),
            relationships=tuple(map(self._with_keys_named, pattern.relationships)),
        )
        self.elements, self.path = elements_of(replace(self.pattern, variable=pattern.variable))
        self.new: dict[str, Element] = {}
        self.ends: dict[str, str] = {}  # from a node that is bound already to the variable with its id
        self.check_keys = check_keys and dependence.may_change_keys(clause)

    def apply(self, frame: DrivingTable, live: Live) -> DrivingTable:
        parts = (*self.clause.on_create, *self.clause.on_match, self.path, self.check_keys and self.pattern)
        needed = also(
            live, [_CREATED.name, *(name for part in parts if part for name in variable_names(part))]
        )
        frame, created = self._match_or_create(frame, needed)
        if self.path:
            frame = settled(self.run, frame.then(self.path), needed)

        actions: list[tuple[s.Set | ChangeLabels, s.Expression | None]] = []
        if created:
            actions += [(action, _CREATED) for action in split_items(self.clause.on_create)]
        if created < frame.size:
            matched = s.Unary("NOT", _CREATED) if created else None
            actions += [(action, matched) for action in split_items(self.clause.on_match)]
        for at, (action, only) in enumerate(actions, 1):
            later = needed if at < len(actions) or self.check_keys else live
            if isinstance(action, ChangeLabels):
                frame = change_labels(self.run, frame, action, later, only)
            else:
                frame = set_properties(self.run, frame, action, later, only)
        if self.check_keys and actions:
            self._require_same_keys(frame)
        return frame.only(live)

    def _with_keys_named(self, element: _Pattern) -> _Pattern:
        if isinstance(element.properties, s.Parameter):
            raise Unsupported(
                "MERGE needs its properties written out, as in {id: $row.id}.", element.properties.span
            )
        if element.properties is None:
            return element
        entries = []
        for entry in element.properties.entries:
            if entry.value == s.Literal(None):
                raise StatementError(_no_value(entry.key), entry.span, kind="MergeReadOwnWrites")
            if not isinstance(entry.value, s.Literal):
                name = hidden(f"key {len(self.keys)}")
                self.keys[name] = entry
                entry = replace(entry, value=s.Variable(name))
            entries.append(entry)
        return replace(element, properties=s.MapLiteral(tuple(entries)))

    def _match_or_create(self, frame: DrivingTable, live: Live) -> tuple[DrivingTable, int]:
        """The rows with the pattern bound, and how many of them made it."""
        matched, missing = self._match(frame, live, lock=True)
        if missing and self.ends:
            matched, missing = self._match(frame, live, lock=False)
        vain_tries = 0
        while missing:
            counted = self.run.counters.copy()
            try:
                with self.run.applier.savepoint() if self._is_constrained() else nullcontext():
                    return self._create(matched, live)
            except (psycopg.Error, StatementError) as error:
                # Another session may have merged the same thing, and has now committed it.
                if not (self.run.applier.is_duplicate(error) and self._is_constrained()):
                    raise
                self.run.counters = counted
                before = missing
                matched, missing = self._match(frame, live, lock=False)
                vain_tries += missing >= before
                if vain_tries == _MOST_VAIN_TRIES:
                    raise
        return matched, 0

    def _is_constrained(self) -> bool:
        names = {name for node in self.pattern.nodes for name in node.label_names}
        names |= {name for each in self.pattern.relationships for name in each.type_names}
        store = self.run.applier.tables()
        # A constraint on a supertype holds for its subtypes.
        return any(
            index.label in names or any(table.name in names for table in store.node_tables(index.label))
            for index in store.indexes
            if index.unique
        )

    def _match(self, frame: DrivingTable, live: Live, *, lock: bool) -> tuple[DrivingTable, int]:
        """With `lock`, sessions that miss a relationship of the same node take turns, and must look again."""
        step = WriteStep(self.run, frame)
        rows = step.open()
        bound = rows.visible
        self.new, self.ends = {}, {}
        for element in self.elements:
            name = element.variable.name
            if name in bound:
                self.ends[name] = hidden(f"end {name}")
                rows.variables[self.ends[name]] = creating.end_id(rows, element.variable)
            else:
                self.new.setdefault(name, element)
        for name, entry in self.keys.items():
            if not self.new.keys().isdisjoint(variable_names(entry.value)):
                message = (
                    "A value in MERGE can read of the same pattern only the properties that it spells out."
                )
                raise Unsupported(message, entry.value.span)
            rows.variables[name] = _key(rows.value(entry.value), entry.key)

        needed = also(live, [*self.keys, *self.new, *self.ends.values()])
        keyed = step.capture(rows, also(needed, self.ends))
        rows = step.rows_over(keyed.name, keyed.slots, keyed.constants)
        rows.apply(s.Match((self.pattern,), optional=True))
        step.lock_targets(rows, self.new)
        found = step.capture(rows, needed)
        unmatched = raw("FROM {} WHERE {} IS NULL", found.name, found.column(next(iter(self.new))))
        figures = [raw("(SELECT count(*) {})", unmatched)]
        if lock and self.ends:
            first = raw("least({})", commas(map(found.column, self.ends.values())))
            labels: Sequence[str] = ()
            if self.pattern.relationships[0].direction != "both":
                start = self._start()
                first, labels = found.column(self.ends[start]), getattr(bound[start], "names", ())
            figures.append(
                step.lock_count(
                    step.applier.tables_of(Type.NODE, labels), raw("SELECT {} {}", first, unmatched)
                )
            )
        frame, (missing, *_) = step.execute(found, needed, *figures)
        return frame, missing

    def _start(self) -> str:
        """The bound node to lock: where a relationship starts, however the pattern is written."""
        starts = (each.start.name for each in self.elements if isinstance(each, RelationshipElement))
        return next((name for name in starts if name in self.ends), next(iter(self.ends)))

    def _create(self, matched: DrivingTable, live: Live) -> tuple[DrivingTable, int]:
        step = WriteStep(self.run, matched)
        rows = step.open()
        properties = {name: hidden(f"properties {name}") for name in self.new}
        for name, element in self.new.items():
            sql = creating.storable_map(rows, element.properties or s.MapLiteral(()))
            rows.variables[properties[name]] = Fragment(sql, Type.MAP)
        for name in (*self.new, *self.ends.values()):
            rows.variables[name] = replace(rows.visible[name])  # A column even if it came as a constant.
        found = step.capture(rows, also(live, [*self.new, *self.ends.values(), *properties.values()]))

        maps = [found.slots[name].column for name in properties.values()]
        source = self._with_new_ids(step, found, maps)
        made = replace(source, name=step.cte("missing", raw("SELECT * FROM {} WHERE created", source.name)))
        ids = {name: made.column(self.ends.get(name, name)) for name in (*self.new, *self.ends)}
        values = {name: Properties(made.column(each)) for name, each in properties.items()}
        creating.insert(step, made.name, list(self.new.values()), ids, values)
        frame, (created,) = step.execute(
            source, also(live, [_CREATED.name]), raw("(SELECT count(*) FROM {})", made.name)
        )
        return frame, created

    def _with_new_ids(self, step: WriteStep, found: Captured, maps: list[str]) -> Captured:
        """The first row with each set of keys creates. It draws the ids, and shares them with the others.

        Windows do this in sorts. A join between CTEs, which have no statistics, could be quadratic.
        """
        ends = [found.slots[name].column for name in self.ends.values()]
        if len(ends) == 2 and [each.direction for each in self.pattern.relationships] == ["both"]:
            ends = [f"{which}({ends[0]}, {ends[1]})" for which in ("least", "greatest")]
        keyed = [sql for sql, each in zip(maps, self.new.values(), strict=True) if each.properties]
        same = commas([*ends, *(raw("jsonb_hash({})", sql) for sql in keyed), *keyed] or ["true::boolean"])
        new = [found.slots[name].column for name in self.new]
        missing = raw("{} IS NULL", new[0])
        leader = raw("min(ord) OVER (PARTITION BY {}, {})", missing, same)
        leaders = raw("SELECT *, {} AS leader FROM {} ORDER BY ord", leader, found.name)
        draw = "CASE WHEN {} AND ord = leader THEN {} END AS new_{}"
        draws = commas(raw(draw, missing, step.applier.new_id(), column) for column in new)
        drawn = step.cte("drawn", raw("SELECT *, {} FROM ({} OFFSET 0) AS leaders", draws, leaders))
        columns = commas(
            raw("COALESCE({0}, max(new_{0}) OVER keys) AS {0}", column) if column in new else column
            for column in (slot.column for slot in found.slots.values())
        )
        name = step.cte(
            "merged",
            raw(
                "SELECT ord, new_{} IS NOT NULL AS created, {} FROM {} WINDOW keys AS (PARTITION BY leader)",
                new[0],
                columns,
                drawn,
            ),
        )
        created = Slot("created", "value", literal(True).at(Raw()))
        return Captured(name, {**found.slots, _CREATED.name: created}, found.constants)

    def _require_same_keys(self, frame: DrivingTable) -> None:
        """A later row would not have matched what an earlier one changed so."""
        same = [
            s.Binary("=", s.Property(each.variable, entry.key), entry.value)
            for each in self.new.values()
            if isinstance(each.properties, s.MapLiteral)
            for entry in each.properties.entries
        ]
        everything = s.Projection((), star=True)
        if same:
            unchanged = frame.then(s.With(everything, s.Logical("AND", tuple(same))))
            if settled(self.run, unchanged, lambda _: False).size < frame.size:
                raise _KeysChanged


def _no_value(key: str) -> str:
    return f"MERGE cannot use null or NaN for the property {key}. Leave such rows out, or use ON CREATE SET."


def _key(value: Fragment, key: str) -> Fragment:
    """The value, failing where nothing could ever match it."""
    refusal = creating.failure("MergeReadOwnWrites", _no_value(key))
    if value.type in (Type.BOOLEAN, Type.INTEGER, Type.STRING):
        return value.at(raw("COALESCE({}, ({} #>> '{{}}')::{})", value.sql, refusal, value.type.sql))
    checked = raw("COALESCE(NULLIF({}, {}), {})", value.boxed, literal(float("nan")).boxed, refusal)
    return Fragment(checked, Type.ANY if value.type.native else value.type, value.item)
