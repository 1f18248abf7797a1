"""Building the clauses that stand in for a call."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ontoshell.cypher import syntax as s

_N = TypeVar("_N", bound=s.Node)
_Element = TypeVar("_Element", bound=s.NodePattern | s.RelationshipPattern)


def rebuilt(root: _N, rewrite: Callable[[s.Node], s.Node]) -> _N:
    """A copy that shares no node, as the resolver knows nodes by identity. Children are rewritten first."""

    def copy(node: s.Node) -> s.Node:
        return rewrite(replace(s.transform(node, lambda part: None if part is node else copy(part))))

    return s.transform(root, copy)


def copied(root: _N) -> _N:
    return rebuilt(root, lambda part: part)


def item(expression: s.Expression, variable: s.Variable) -> s.ReturnItem:
    return s.ReturnItem(expression, variable, variable.name, span=expression.span)


def with_dynamic_map(element: _Element) -> _Element:
    """For a pattern in which a parameter for all properties has been replaced by another expression."""
    given: s.Expression | None = element.properties
    if given is None or isinstance(given, s.MapLiteral):
        return element
    return replace(element, properties=s.DynamicMap((), given, span=given.span))
