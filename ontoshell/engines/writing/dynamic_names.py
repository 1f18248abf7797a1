"""Labels, types and keys that a write computes. Rows that agree run the clause with them written out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeAlias

import orjson

from ontoshell.compiler.dynamic_labels import given_names
from ontoshell.compiler.values.entities import properties_of
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden
from ontoshell.engines.writing.portions import CarryOut, Portions
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep, settled
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.sql.tree import Sql, commas, raw

_NAMES = hidden("names")
_Dynamic: TypeAlias = s.DynamicLabel | s.DynamicMap
_DECLARING = s.PathPattern | s.NodePattern | s.RelationshipPattern


def with_names_written(
    run: Run, frame: DrivingTable, clause: s.Clause, live: Live, carry_out: CarryOut
) -> DrivingTable:
    dynamic = [part for part in _parts(clause) if isinstance(part, _Dynamic)]
    frame = _with_names(run, frame, dynamic, also(live, variable_names(clause)))
    portions = Portions(run, frame, clause.span.start)
    declared = (part.variable for part in _parts(clause) if isinstance(part, _DECLARING) and part.variable)
    new = sorted({each.name for each in declared if live(each.name)} - frame.variables.keys())
    keys = [(row.get(_NAMES) or frame.constants[_NAMES]).text or "" for row in portions.rows]
    needed, results = also(lambda _: False, [portions.place, *new]), []
    for names, numbers in _groups(keys, dynamic, in_order=isinstance(clause, s.Merge)):
        written = _written_out(clause, dict(zip(map(id, dynamic), names, strict=True)))
        run.applier.make_room(*names_written([written]))
        results += portions.extensions(
            settled(run, carry_out(portions.frame(numbers), written, needed), needed), new
        )
    return portions.joined(results, new, live)


def names_written(clauses: Sequence[s.Clause]) -> tuple[list[str], list[str]]:
    """The labels and the types that these clauses spell out and may add."""
    parts = [
        part
        for clause in clauses
        if isinstance(clause, s.Create | s.Merge | s.Set)
        for part in _parts(clause)
    ]
    labels = [name for part in parts if isinstance(part, s.NodePattern) for name in part.label_names]
    labels += [label.name for part in parts if isinstance(part, s.SetLabels) for label in part.labels]
    return labels, [
        name for part in parts if isinstance(part, s.RelationshipPattern) for name in part.type_names
    ]


def _parts(clause: s.Clause) -> Iterator[s.Node]:
    return s.walk(clause, lambda part: not isinstance(part, s.Expression))


def _with_names(run: Run, frame: DrivingTable, dynamic: Sequence[_Dynamic], needed: Live) -> DrivingTable:
    step = WriteStep(run, frame)
    rows = step.open()
    for each in dynamic:
        if any(binding.name not in rows.visible for binding in run.resolved.free_bindings(each)):
            message = (
                "A dynamic label or type can't use a variable that its own clause makes. Use a later SET."
            )
            raise Unsupported(message, each.span)
    lists = commas(_names_given(each, rows.value(each.expression)) for each in dynamic)
    rows.variables[_NAMES] = Fragment(raw("jsonb_build_array({})::text", lists), Type.STRING)
    needed = also(needed, [_NAMES])
    return step.execute(step.capture(rows, needed), needed)[0]


def _names_given(dynamic: _Dynamic, value: Fragment) -> Sql:
    if isinstance(dynamic, s.DynamicLabel):
        return given_names(value)
    return raw("coalesce(ontoshell.keys({}), '[]')", properties_of(value, "a pattern").sql)


def _groups(
    keys: Sequence[str], dynamic: Sequence[_Dynamic], *, in_order: bool
) -> Iterator[tuple[list[list[str]], list[int]]]:
    """`in_order` keeps rows in turn where that shows: what MERGE makes with two labels or keys, one finds."""
    names: dict[str, list[list[str]]] = {key: orjson.loads(key) for key in dict.fromkeys(keys)}
    numbers = list(range(len(keys)))
    overlap = (
        len({*map(tuple, lists)}) > 1
        if isinstance(part, s.DynamicMap)
        else any(len(each) != 1 for each in lists)
        for part, *lists in zip(dynamic, *names.values(), strict=True)
    )
    if not (in_order and any(overlap)):
        ranks = {key: rank for rank, key in enumerate(names)}
        numbers.sort(key=lambda at: ranks[keys[at]])
    return ((names[key], list(members)) for key, members in groupby(numbers, keys.__getitem__))


def _written_out(clause: s.Clause, names: dict[int, list[str]]) -> s.Clause:
    def spelled(terms: Sequence[s.LabelTerm]) -> tuple[s.Name, ...]:
        each = ([term.name] if isinstance(term, s.Name) else names[id(term)] for term in terms)
        return tuple(map(s.Name, dict.fromkeys(name for listed in each for name in listed)))

    def keyed(given: s.MapLiteral | s.Parameter | None) -> s.MapLiteral | s.Parameter | None:
        if not isinstance(given, s.DynamicMap):
            return given
        entries = (
            s.MapEntry(key, s.Property(given.expression, key, span=given.span)) for key in names[id(given)]
        )
        return s.MapLiteral(tuple(entries), span=given.span)

    def rewrite(part: s.Node) -> s.Node | None:
        match part:
            case s.NodePattern():
                return replace(part, labels=spelled(part.labels), properties=keyed(part.properties))
            case s.RelationshipPattern():
                if len(types := spelled(part.types)) != 1:
                    message = f"A new relationship needs exactly one type, but got {len(types)}."
                    raise StatementError(message, part.span, kind="NoSingleRelationshipType")
                return replace(part, types=types, properties=keyed(part.properties))
            case s.SetLabels() | s.RemoveLabels():
                return replace(part, labels=spelled([*part.labels, *part.dynamic]), dynamic=())
        return part if isinstance(part, s.Expression) else None

    return s.transform(clause, rewrite)
