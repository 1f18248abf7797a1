"""The clauses that a write is carried out in: Cypher's own, regrouped to be a few SQL statements each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import TypeAlias

from ontoshell.compiler.lookahead import has_volatile_call
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_dynamic, variable_names
from ontoshell.engines.writing import dependence
from ontoshell.engines.writing.driving_table import hidden
from ontoshell.model.frozen import frozen

# The elements made by one SQL statement. Each takes a few of the 1,664 columns that a query can have.
_ELEMENTS_AT_ONCE = 200

_numbers = count()

Item = s.SetItem | s.RemoveProperty | s.RemoveLabels


@frozen
class NodeElement(s.Node):
    """A node of a pattern. It is new unless its variable is bound by the time that it is reached."""

    variable: s.Variable
    labels: tuple[s.Name, ...]
    properties: s.MapLiteral | s.Parameter | None


@frozen
class RelationshipElement(s.Node):
    variable: s.Variable
    type: str
    start: s.Variable
    end: s.Variable
    properties: s.MapLiteral | s.Parameter | None


Element = NodeElement | RelationshipElement


@frozen
class CreateElements(s.Clause):
    elements: tuple[Element, ...]


@frozen
class BindPath(s.Clause):
    """Reads only. `parts` are a node, a relationship, a node and so on."""

    variable: s.Variable
    parts: tuple[s.Variable, ...]


@frozen
class TakeSnapshots(s.Clause):
    """Reads only. Variables stop being ids and become values, which outlast a deletion."""

    nodes_too: bool


@frozen
class JoinRecords(s.Clause):
    """Reads only. `records` is a relation of file, line and record, with `{}` for each of its `arguments`."""

    records: str
    arguments: tuple[s.Literal, ...]
    variable: s.Variable
    headers: bool
    file_filter: s.Expression | None  # gives the number of the file that a row asked for
    large: bool
    paths: s.Literal  # an array, by those numbers
    of_csv: bool = True  # its values are then strings, and `line` is its line number


@frozen
class ChangeLabels(s.Clause):
    variable: s.Variable
    labels: tuple[s.Name, ...]
    add: bool


RunClause: TypeAlias = s.AnyClause | CreateElements | BindPath | ChangeLabels


def computes_names(clause: s.Clause) -> bool:
    """Whether it writes a label or a type that is only known row by row."""
    return isinstance(clause, s.Create | s.Merge | s.Set | s.Remove) and is_dynamic(clause)


def regrouped(clauses: Sequence[s.Clause]) -> list[RunClause]:
    found: list[RunClause] = []
    for kind, run in groupby(clauses, lambda clause: None if computes_names(clause) else type(clause)):
        if kind is None:
            found += map(s.exhaustive, run)
            continue
        if kind is s.Create:
            found += _creation(
                [each for clause in run if isinstance(clause, s.Create) for each in clause.patterns]
            )
            continue
        for clause in run:
            if isinstance(clause, s.Match) and found and isinstance(found[-1], s.LoadCsv):
                found += _with_keys_first(clause, found[-1].variable)
                continue
            found += (
                split_items(clause.items) if isinstance(clause, s.Set | s.Remove) else [s.exhaustive(clause)]
            )
    return found


def split_items(items: Sequence[Item]) -> list[s.Set | ChangeLabels]:
    """Each stage is a clause, unless one patch can do them all, which keeps repeated rows in order."""
    stages = dependence.stages(items)
    if len(stages) > 1 and len({dependence.target(item) for item in items}) == 1:
        labelled = any(isinstance(item, s.SetLabels) for stage in stages[:-1] for item in stage)
        if not labelled and not any(map(has_volatile_call, items)):
            return _properties_then_labels(items)
    return [clause for stage in stages for clause in _properties_then_labels(stage)]


def _properties_then_labels(items: Sequence[Item]) -> list[s.Set | ChangeLabels]:
    assignments = tuple(
        s.SetProperty(item.target, s.Literal(None)) if isinstance(item, s.RemoveProperty) else item
        for item in items
        if not isinstance(item, s.SetLabels | s.RemoveLabels)
    )
    labellings = [
        ChangeLabels(item.variable, item.labels, isinstance(item, s.SetLabels))
        for item in items
        if isinstance(item, s.SetLabels | s.RemoveLabels) and item.labels
    ]
    return [s.Set(assignments), *labellings] if assignments else [*labellings]


def named(pattern: s.PathPattern) -> s.PathPattern:
    """The pattern with a variable for every element."""
    return replace(
        pattern,
        nodes=tuple(replace(each, variable=_variable(each)) for each in pattern.nodes),
        relationships=tuple(replace(each, variable=_variable(each)) for each in pattern.relationships),
    )


def elements_of(pattern: s.PathPattern) -> tuple[list[Element], BindPath | None]:
    """Each relationship comes after both of its ends."""
    nodes = [
        NodeElement(_variable(each), tuple(map(s.Name, dict.fromkeys(each.label_names))), each.properties)
        for each in pattern.nodes
    ]
    elements: list[Element] = [nodes[0]]
    parts = [nodes[0].variable]
    for left, link, right in zip(nodes, pattern.relationships, nodes[1:], strict=False):
        start, end = (right, left) if link.direction == "left" else (left, right)
        made = RelationshipElement(
            _variable(link), link.type_names[0], start.variable, end.variable, link.properties
        )
        elements += [right, made]
        parts += [made.variable, right.variable]
    return elements, BindPath(pattern.variable, tuple(parts)) if pattern.variable else None


def _with_keys_first(match: s.Match, record: s.Variable) -> list[RunClause]:
    """Convert a record's fields before joining on them, or the join would do it again at every comparison."""
    items = []

    def named_key(part: s.Node) -> s.Node | None:
        if isinstance(part, s.MapEntry) and variable_names(part) == {record.name}:
            items.append(s.ReturnItem(part.value, s.Variable(hidden(next(_numbers))), ""))
            return replace(part, value=s.Variable(items[-1].name))
        return part if isinstance(part, s.Expression) and not isinstance(part, s.MapLiteral) else None

    match = s.transform(match, named_key)
    return [s.With(s.Projection(tuple(items), star=True)), match] if items else [match]


def _variable(element: s.NodePattern | s.RelationshipPattern) -> s.Variable:
    return element.variable or s.Variable(hidden(next(_numbers)))


def _creation(patterns: Sequence[s.PathPattern]) -> Iterator[RunClause]:
    waiting: list[Element] = []
    for at, pattern in enumerate(patterns, 1):
        elements, path = elements_of(pattern)
        waiting += elements
        if path or at == len(patterns):
            for start in range(0, len(waiting), _ELEMENTS_AT_ONCE):
                yield CreateElements(tuple(waiting[start : start + _ELEMENTS_AT_ONCE]))
            waiting = []
        if path:
            yield path


def nested_clauses(clauses: Iterable[s.Clause]) -> Iterator[s.Clause]:
    """The clauses, each followed by those inside it."""
    for clause in clauses:
        yield clause
        if isinstance(clause, s.Foreach):
            yield from nested_clauses(clause.clauses)
        elif isinstance(clause, s.CallSubquery):
            yield from nested_clauses(inner for part in clause.query.parts for inner in part.clauses)


def passes_on(projection: s.Projection, name: str) -> bool:
    """Whether the variable means after the projection what it meant before."""
    given = [item.expression for item in projection.items if item.name == name]
    return given == [s.Variable(name)] or (projection.star and not given)
