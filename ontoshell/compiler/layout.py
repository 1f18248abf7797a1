"""What a MATCH says, sorted for compiling: its nodes, its relationships, and what WHERE tells about each."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count

from ontoshell.compiler.hops import HopFilter
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts, variable_names
from ontoshell.model.errors import CypherSyntaxError, Unsupported

ELEMENT = "\0element"  # No query can spell this name.
_numbers = count()


def _hidden_name() -> str:
    """No query can spell it, and no subquery's pattern has it too."""
    return f"\0unnamed {next(_numbers)}"


def is_hidden(name: str) -> bool:
    return name.startswith("\0unnamed ")


class Narrowing(IntEnum):
    """How far a node's own conditions narrow it down."""

    NONE = 0
    LABEL = 1
    FILTER = 2
    EQUALITY = 3
    KNOWN = 4


@dataclass(slots=True, eq=False)
class NodeSpot:
    """Every mention of one node. One without a variable gets a hidden `name`."""

    name: str
    labels: list[s.LabelTerm] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)  # properties that are filtered on
    narrowing: Narrowing = Narrowing.NONE

    @property
    def variable(self) -> str | None:
        return None if is_hidden(self.name) else self.name

    @property
    def alternatives(self) -> list[str]:
        """Labels of which it must have one, if it says `:A|B`."""
        for label in self.labels:
            if isinstance(label, s.LabelOr):
                names = [each.name for each in label.operands if isinstance(each, s.Name)]
                if len(names) == len(label.operands):
                    return names
        return []


@dataclass(slots=True, eq=False)
class Link:
    """`filters` are the pattern's own conditions on each relationship of a variable-length link."""

    name: str
    pattern: s.RelationshipPattern
    path: s.PathPattern
    left: NodeSpot
    right: NodeSpot
    filters: list[HopFilter] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        """The variables through which the way that it takes can be seen."""
        return {variable.name for variable in (self.pattern.variable, self.path.variable) if variable}


class Layout:
    def __init__(
        self, patterns: Sequence[s.PathPattern], where: s.Expression | None, bound: Collection[str]
    ) -> None:
        self.nodes: dict[str, NodeSpot] = {}
        self.links: list[Link] = []
        self.paths: dict[str, list[str]] = {}  # the names of a named path's nodes and links, in turn
        self.conditions: list[s.Expression] = []
        self._bound = bound
        for pattern in patterns:
            self._add_path(pattern)
        self.conditions += conjuncts(where)
        self.conditions = [condition for condition in self.conditions if not self._absorb(condition)]

    def filters_on(self, link: Link, available: Collection[str]) -> Iterator[tuple[s.Expression, HopFilter]]:
        """Conditions such as `all(r IN relationships(p) WHERE …)`, which can be tested at every step."""
        for condition in self.conditions:
            if isinstance(condition, s.Quantifier) and condition.kind in ("all", "none"):
                element, type_ = condition.variable.name, _elements_of(link, condition.source)
                if type_ and all(
                    name == element or name in available for name in variable_names(condition.where)
                ):
                    test = condition.where if condition.kind == "all" else s.Unary("NOT", condition.where)
                    yield condition, HopFilter(type_, element, test)

    def keeps_apart(self, one: NodeSpot, other: NodeSpot) -> bool:
        ends = [s.Variable(one.name), s.Variable(other.name)]
        ids: list[s.Expression] = [s.FunctionCall("id", (end,)) for end in ends]
        pairs = [(a, b) for each in (ends, ids) for a, b in (each, each[::-1])]
        spellings = [s.Binary("<>", *pair) for pair in pairs] + [
            s.Unary("NOT", s.Binary("=", *pair)) for pair in pairs
        ]
        return any(spelling in self.conditions for spelling in spellings)

    def _add_path(self, path: s.PathPattern) -> None:
        if path.shortest and len(path.relationships) != 1:
            raise Unsupported("A shortest path needs a pattern of exactly one relationship.", path.span)
        spots = [self._add_node(node) for node in path.nodes]
        names = [spots[0].name]
        for pattern, left, right in zip(path.relationships, spots, spots[1:], strict=False):
            name = pattern.variable.name if pattern.variable else _hidden_name()
            link = Link(name, pattern, path, left, right)
            self.links.append(link)
            names += [name, right.name]
            if pattern.length is None and not path.shortest:
                self.conditions += [*property_conditions(name, pattern.properties), *conjuncts(pattern.where)]
                continue
            tests = [(ELEMENT, test) for test in property_conditions(ELEMENT, pattern.properties)]
            tests += [(name, test) for test in conjuncts(pattern.where)]
            link.filters = [HopFilter(Type.RELATIONSHIP, variable, test) for variable, test in tests]
        if path.variable:
            self.paths[path.variable.name] = names

    def _add_node(self, pattern: s.NodePattern) -> NodeSpot:
        name = pattern.variable.name if pattern.variable else _hidden_name()
        spot = self.nodes.setdefault(name, NodeSpot(name))
        self._add_labels(spot, pattern.labels)
        self.conditions += [*property_conditions(name, pattern.properties), *conjuncts(pattern.where)]
        return spot

    def _add_labels(self, spot: NodeSpot, labels: Sequence[s.LabelTerm]) -> None:
        spot.labels += [label for label in labels if label not in spot.labels]
        if labels:
            spot.narrowing = max(spot.narrowing, Narrowing.LABEL)

    def _absorb(self, condition: s.Expression) -> bool:
        """Note what a condition tells about one node. True if the node's labels now say it all."""
        match condition:
            case s.HasLabels(s.Variable(name), labels) if name in self.nodes:
                self._add_labels(self.nodes[name], labels)
                return True
            case s.Binary(operator, left, right):
                self._narrow(left, right, exact=operator in ("=", "IN"))
                self._narrow(right, left, exact=operator == "=")
        return False

    def _narrow(self, subject: s.Expression, other: s.Expression, *, exact: bool) -> None:
        match subject:
            case s.Property(s.Variable(name)) | s.FunctionCall("id" | "elementid", (s.Variable(name),)):
                if name in self.nodes and all(each in self._bound for each in variable_names(other)):
                    spot = self.nodes[name]
                    spot.narrowing = max(spot.narrowing, Narrowing.EQUALITY if exact else Narrowing.FILTER)
                    if isinstance(subject, s.Property):
                        spot.keys.add(subject.key)


def _elements_of(link: Link, source: s.Expression) -> Type | None:
    path = link.path.variable
    if source == link.pattern.variable or (path and source == s.FunctionCall("relationships", (path,))):
        return Type.RELATIONSHIP
    return Type.NODE if path and source == s.FunctionCall("nodes", (path,)) else None


def property_conditions(variable: str, properties: s.MapLiteral | s.Parameter | None) -> list[s.Expression]:
    """`{k: v}` as `variable.k = v`."""
    if isinstance(properties, s.Parameter):
        raise CypherSyntaxError(
            "A parameter cannot stand for the properties of a pattern to match. Write {key: $map.key}.",
            properties.span,
            kind="InvalidParameterUse",
        )
    return [
        s.Binary("=", s.Property(s.Variable(variable), entry.key), entry.value, span=entry.span)
        for entry in (properties.entries if properties else ())
    ]
