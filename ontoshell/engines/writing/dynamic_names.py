"""Labels and types that a write computes. Rows that agree on them run the clause with them written out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import orjson

from ontoshell.compiler.dynamic_labels import given_names
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.writing.frames import Frame, Held, Live, also, hidden
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import Step, each_row, settled
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.sql.tree import commas, raw

_NAMES, _PLACE = hidden("names"), hidden("place")
_Row = dict[str, Held]


def with_names_written(
    run: Run, frame: Frame, clause: s.Clause, live: Live, carry_out: Callable[[Frame, s.Clause, Live], Frame]
) -> Frame:
    dynamic = [part for part in _parts(clause) if isinstance(part, s.DynamicLabel)]
    needed = also(live, [*variable_names(clause), _PLACE])
    frame = _with_names(run, frame, dynamic, needed)
    rows = [{**frame.constants, **row} if frame.size == 1 else row for row in each_row(run, frame)]
    later, results = also(live, [_PLACE]), list[_Row]()
    for names, members in _groups(rows, in_order=isinstance(clause, s.Merge)):
        written = _written_out(clause, dict(zip(map(id, dynamic), names, strict=True)))
        run.applier.make_room(*names_written([written]))
        part = frame.with_rows(filter(needed, members[0]), members)
        part = settled(run, carry_out(part, written, later), later)
        own = {
            name: held
            for name, held in part.constants.items()
            if name == _PLACE or name not in frame.constants
        }
        results += [{**own, **row} for row in each_row(run, part)]
    results.sort(key=lambda row: int(row[_PLACE].text or 0))
    columns = results[0] if results else {*frame.columns, *variable_names(clause)} - {*frame.constants}
    return frame.with_rows([name for name in columns if live(name) and name != _PLACE], results).only(live)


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


def _with_names(run: Run, frame: Frame, dynamic: Sequence[s.DynamicLabel], needed: Live) -> Frame:
    step = Step(run, frame)
    rows = step.open()
    for each in dynamic:
        if any(binding.name not in rows.visible for binding in run.resolved.free_bindings(each)):
            message = (
                "A dynamic label or type can't use a variable that its own clause makes. Use a later SET."
            )
            raise Unsupported(message, each.span)
    lists = commas(given_names(rows.value(each.expression)) for each in dynamic)
    rows.variables[_NAMES] = Fragment(raw("jsonb_build_array({})::text", lists), Type.STRING)
    rows.variables[_PLACE] = Fragment(rows.ordinal(), Type.INTEGER)
    needed = also(needed, [_NAMES])
    return step.execute(step.capture(rows, needed), needed)[0]


def _groups(rows: Sequence[_Row], *, in_order: bool) -> Iterator[tuple[list[list[str]], list[_Row]]]:
    """`in_order` keeps rows in turn where that shows: what MERGE makes with two labels, one finds."""

    def key(row: _Row) -> str:
        return row[_NAMES].text or ""

    names: dict[str, list[list[str]]] = {text: orjson.loads(text) for text in map(key, rows)}
    if not (in_order and any(len(each) != 1 for lists in names.values() for each in lists)):
        ranks = {text: at for at, text in enumerate(names)}
        rows = sorted(rows, key=lambda row: ranks[key(row)])
    return ((names[text], list(members)) for text, members in groupby(rows, key))


def _written_out(clause: s.Clause, names: dict[int, list[str]]) -> s.Clause:
    def spelled(terms: Sequence[s.LabelTerm]) -> tuple[s.Name, ...]:
        each = ([term.name] if isinstance(term, s.Name) else names[id(term)] for term in terms)
        return tuple(map(s.Name, dict.fromkeys(name for listed in each for name in listed)))

    def rewrite(part: s.Node) -> s.Node | None:
        match part:
            case s.NodePattern():
                return replace(part, labels=spelled(part.labels))
            case s.RelationshipPattern():
                if len(types := spelled(part.types)) != 1:
                    message = f"A new relationship needs exactly one type, but got {len(types)}."
                    raise StatementError(message, part.span, kind="NoSingleRelationshipType")
                return replace(part, types=types)
            case s.SetLabels() | s.RemoveLabels():
                return replace(part, labels=spelled([*part.labels, *part.dynamic]), dynamic=())
        return part if isinstance(part, s.Expression) else None

    return s.transform(clause, rewrite)
