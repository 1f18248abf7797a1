"""A pattern graph's conditions, sorted by where they are tested, and how selective they make each node."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from ontoshell.compiler.hops import HopFilter
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import is_dynamic, variable_names
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph, PatternNode, PatternStep


class Selectivity(IntEnum):
    """How far a node's own conditions narrow it down."""

    NONE = 0
    LABEL = 1
    FILTER = 2
    EQUALITY = 3
    KNOWN = 4


@dataclass(slots=True)
class NodeConditions:
    labels: list[s.LabelTerm]  # from the pattern and from WHERE
    selectivity: Selectivity
    keys: set[str] = field(default_factory=set)  # properties that are filtered on
    sought: dict[str, s.Expression] = field(default_factory=dict)  # those that equal a literal or a parameter

    @property
    def alternatives(self) -> list[str]:
        """Labels of which it must have one, if it says `:A|B`."""
        for label in self.labels:
            if isinstance(label, s.LabelOr):
                names = [each.name for each in label.operands if isinstance(each, s.Name)]
                if len(names) == len(label.operands):
                    return names
        return []


class PatternConditions:
    """`remaining` are for the WHERE of the whole match. A table or a traversal takes care of the others."""

    def __init__(self, graph: PatternGraph) -> None:
        elements = [binding for binding, node in graph.nodes.items() if not node.bound]
        elements += [edge.binding for edge in graph.edges if not edge.bound]
        elements += [binding for group in graph.groups for binding in group.lists.values()]
        paths = [part.binding for path in graph.paths for part in path.named_parts]
        self.declared = {binding.name: binding for binding in (*elements, *paths)}
        self._nodes = {
            binding.name: NodeConditions(
                list(node.label_terms), Selectivity.LABEL if node.label_terms else Selectivity.NONE
            )
            for binding, node in graph.nodes.items()
        }
        self.remaining = [each for each in graph.conditions if not self._absorb(each.expression)]

    def of(self, node: PatternNode) -> NodeConditions:
        return self._nodes[node.binding.name]

    def take_hop_filters(self, edge: PatternEdge, known: Collection[str]) -> list[HopFilter]:
        """What can be tested at each hop of a traversal, given the `known` variables."""
        assert edge.each is not None
        filters, each = [], edge.each
        for condition in edge.step_conditions:
            if are_known(condition.needs - {each}, known):
                filters.append(HopFilter(Type.RELATIONSHIP, each.name, condition.expression))
            else:
                whole = s.Variable(edge.binding.name)
                for_all = s.Quantifier("all", s.Variable(each.name), whole, condition.expression)
                self.remaining.append(Condition(for_all, condition.needs - {each} | {edge.binding}))
        for condition in list(self.remaining):
            if found := _as_hop_filter(condition.expression, edge, known):
                filters.append(found)
                if len(edge.path.steps) == 1:
                    self.remaining.remove(condition)
        return filters

    def keeps_apart(self, one: PatternNode, other: PatternNode) -> bool:
        ends = [s.Variable(one.binding.name), s.Variable(other.binding.name)]
        ids: list[s.Expression] = [s.FunctionCall("id", (end,)) for end in ends]
        pairs = [(a, b) for each in (ends, ids) for a, b in (each, each[::-1])]
        spellings = [s.Binary("<>", *pair) for pair in pairs] + [
            s.Unary("NOT", s.Binary("=", *pair)) for pair in pairs
        ]
        return any(each.expression in spellings for each in self.remaining)

    def _absorb(self, condition: s.Expression) -> bool:
        """Note what a condition tells about one node. True if the node's labels now say it all."""
        match condition:
            case s.HasLabels(s.Variable(name), labels) if (node := self._nodes.get(name)) and not any(
                map(is_dynamic, labels)
            ):
                node.labels += [label for label in labels if label not in node.labels]
                node.selectivity = max(node.selectivity, Selectivity.LABEL)
                return True
            case s.Binary(operator, left, right):
                match condition:
                    case s.Binary("=", s.Property(s.Variable(name), key), s.Literal() | s.Parameter()) if (
                        name in self._nodes
                    ):
                        self._nodes[name].sought[key] = right
                self._narrow(left, right, exact=operator in ("=", "IN"))
                self._narrow(right, left, exact=operator == "=")
        return False

    def _narrow(self, subject: s.Expression, other: s.Expression, *, exact: bool) -> None:
        match subject:
            case s.Property(s.Variable(name)) | s.FunctionCall("id" | "elementid", (s.Variable(name),)):
                if (node := self._nodes.get(name)) and variable_names(other).isdisjoint(self.declared):
                    node.selectivity = max(
                        node.selectivity, Selectivity.EQUALITY if exact else Selectivity.FILTER
                    )
                    if isinstance(subject, s.Property):
                        node.keys.add(subject.key)


def are_known(needs: Iterable[Binding], known: Collection[str]) -> bool:
    return all(binding.name in known for binding in needs)


def route_bindings(step: PatternStep) -> set[Binding]:
    """The variables through which the route that a step takes can be seen."""
    own = [step.binding] if isinstance(step, PatternEdge) else step.lists.values()
    return {*own, *(part.binding for part in step.path.named_parts)}


def favours_shorter(condition: s.Expression, names: set[str]) -> bool:
    """Whether a condition that fails for the shortest path would fail for every longer one too."""
    match condition:
        case s.Binary("<" | "<=", s.FunctionCall("length" | "size", (s.Variable(),)), bound):
            return not names & variable_names(bound)
        case s.Binary(">" | ">=", bound, s.FunctionCall("length" | "size", (s.Variable(),))):
            return not names & variable_names(bound)
    return isinstance(condition, s.IsNull) and isinstance(condition.operand, s.Variable)


def _as_hop_filter(condition: s.Expression, edge: PatternEdge, known: Collection[str]) -> HopFilter | None:
    """For one such as `all(r IN relationships(p) WHERE …)`."""
    if not (isinstance(condition, s.Quantifier) and condition.kind in ("all", "none")):
        return None
    element, type_ = condition.variable.name, _elements_of(edge, condition.source)
    if not (type_ and all(name == element or name in known for name in variable_names(condition.where))):
        return None
    return HopFilter(
        type_, element, condition.where if condition.kind == "all" else s.Unary("NOT", condition.where)
    )


def _elements_of(edge: PatternEdge, source: s.Expression) -> Type | None:
    path = edge.path.syntax.variable
    if source == edge.syntax.variable or (path and source == s.FunctionCall("relationships", (path,))):
        return Type.RELATIONSHIP
    return Type.NODE if path and source == s.FunctionCall("nodes", (path,)) else None
