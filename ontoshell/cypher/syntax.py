"""The syntax tree: what a statement says, in one spelling, with the place of every part.

Spans are keyword-only and take no part in equality, so two nodes are equal when they say the same thing.
Parentheses leave no node, but the span of `(a + b)` includes them.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import TypeAlias, TypeVar

from ontoshell.cypher.nodes import NOWHERE, node
from ontoshell.cypher.nodes import Node as Node
from ontoshell.model.findings import Span


class Expression(Node):
    __slots__ = ()


class Clause(Node):
    __slots__ = ()


# Labels and relationship types


@node
class Name(Node):
    """A label, type or property name, without its backticks."""

    name: str


@node
class LabelOr(Node):
    operands: tuple[LabelTerm, ...]


@node
class LabelAnd(Node):
    operands: tuple[LabelTerm, ...]


@node
class LabelNot(Node):
    operand: LabelTerm


@node
class AnyLabel(Node):
    """`%`: at least one label."""


LabelTerm: TypeAlias = Name | LabelOr | LabelAnd | LabelNot | AnyLabel


# Expressions


@node
class Literal(Expression):
    """A minus sign before a number is part of it. `1`, `1.0` and `true` are three different literals."""

    value: bool | int | float | str | None

    def identity(self) -> tuple[object, ...]:
        return type(self.value), self.value


@node
class Parameter(Expression):
    name: str


@node
class Variable(Expression):
    """Both a use and, in patterns and aliases, a declaration."""

    name: str


@node
class ListLiteral(Expression):
    items: tuple[Expression, ...]


@node
class MapEntry(Node):
    key: str
    value: Expression
    key_span: Span = field(default=NOWHERE, kw_only=True)


@node
class MapLiteral(Expression):
    entries: tuple[MapEntry, ...]


@node
class MapProjection(Expression):
    """`n {.*, .a, b, c: 1}`. The entry of `.a` is `a: n.a`, and that of `b` is `b: b`."""

    subject: Variable
    entries: tuple[MapEntry, ...]
    all_properties: bool = False


@node
class Property(Expression):
    subject: Expression
    key: str
    key_span: Span = field(default=NOWHERE, kw_only=True)


@node
class Subscript(Expression):
    subject: Expression
    index: Expression


@node
class Slice(Expression):
    subject: Expression
    start: Expression | None
    end: Expression | None


@node
class HasLabels(Expression):
    """`n:A:B`; all of `labels` must hold."""

    subject: Expression
    labels: tuple[LabelTerm, ...]


@node
class Unary(Expression):
    operator: typing.Literal["-", "+", "NOT"]
    operand: Expression


@node
class Binary(Expression):
    """Operators: `+ - * / % ^ || = <> < <= > >= =~ IN`, `STARTS WITH`, `ENDS WITH` and `CONTAINS`.

    `!=` is read as `<>`, and `a < b < c` as `a < b AND b < c`.
    """

    operator: str
    left: Expression
    right: Expression


@node
class Logical(Expression):
    """A whole run of one operator, so a thousand ORs are no deeper than one."""

    operator: typing.Literal["AND", "OR", "XOR"]
    operands: tuple[Expression, ...]


@node
class IsNull(Expression):
    operand: Expression
    negated: bool = False


@node
class FunctionCall(Expression):
    """`name` is in lower case, with its namespace: `toupper`, `duration.between`."""

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False
    name_span: Span = field(default=NOWHERE, kw_only=True)


@node
class CountStar(Expression):
    pass


@node
class When(Node):
    condition: Expression
    result: Expression


@node
class Case(Expression):
    """With a `subject`, each condition is a value to compare it with."""

    subject: Expression | None
    branches: tuple[When, ...]
    default: Expression | None


@node
class ListComprehension(Expression):
    variable: Variable
    source: Expression
    where: Expression | None
    projection: Expression | None


@node
class Quantifier(Expression):
    kind: typing.Literal["all", "any", "none", "single"]
    variable: Variable
    source: Expression
    where: Expression


@node
class Reduce(Expression):
    accumulator: Variable
    initial: Expression
    variable: Variable
    source: Expression
    step: Expression


@node
class PatternComprehension(Expression):
    pattern: PathPattern
    where: Expression | None
    projection: Expression


@node
class PatternPredicate(Expression):
    """`(a)-->(b)` as a condition, or with `in_exists`, as `exists((a)-->(b))`."""

    pattern: PathPattern
    in_exists: bool = False


@node
class ShortestPathExpression(Expression):
    """`shortestPath(…)` or `allShortestPaths(…)` outside MATCH; `pattern.shortest` says which."""

    pattern: PathPattern


@node
class SubqueryExpression(Expression):
    """The short form `EXISTS { (a)-->(b) WHERE … }` is a query of one MATCH. Only COLLECT needs a RETURN."""

    kind: typing.Literal["EXISTS", "COUNT", "COLLECT"]
    query: Query


# Patterns


@node
class NodePattern(Node):
    """All of `labels` must hold: `:A:B` and `:A&B` are two Names, and `:A|B` is one LabelOr."""

    variable: Variable | None = None
    labels: tuple[LabelTerm, ...] = ()
    properties: MapLiteral | Parameter | None = None
    where: Expression | None = None

    @property
    def label_names(self) -> tuple[str, ...]:
        """The labels that a matching node is sure to have."""
        return tuple(label.name for label in self.labels if isinstance(label, Name))


@node
class Length(Node):
    """`*` is 1 to None, `*3` is 3 to 3 and `*..3` is 1 to 3."""

    minimum: int
    maximum: int | None


Direction: TypeAlias = typing.Literal["right", "left", "both"]


@node
class RelationshipPattern(Node):
    """Any of `types` may hold: `:A|B` is two Names. The span runs from arrow end to arrow end."""

    variable: Variable | None = None
    types: tuple[LabelTerm, ...] = ()
    direction: Direction = "both"
    length: Length | None = None
    properties: MapLiteral | Parameter | None = None
    where: Expression | None = None

    @property
    def type_names(self) -> tuple[str, ...]:
        """The types that it can have; empty if it names none, or uses `!`, `&` or `%`."""
        names = tuple(term.name for term in self.types if isinstance(term, Name))
        return names if len(names) == len(self.types) else ()


@node
class PathPattern(Node):
    """`relationships[i]` joins `nodes[i]` and `nodes[i + 1]`."""

    variable: Variable | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...] = ()
    shortest: typing.Literal["one", "all"] | None = None


# Clauses


@node
class Match(Clause):
    """Planner hints (`USING INDEX …`) change no answer, and are dropped."""

    patterns: tuple[PathPattern, ...]
    where: Expression | None = None
    optional: bool = False


@node
class Unwind(Clause):
    source: Expression
    variable: Variable


@node
class ReturnItem(Node):
    """`text` is the expression as it was typed."""

    expression: Expression
    alias: Variable | None
    text: str

    @property
    def name(self) -> str:
        if self.alias is not None:
            return self.alias.name
        return self.expression.name if isinstance(self.expression, Variable) else self.text


@node
class SortItem(Node):
    expression: Expression
    descending: bool = False


@node
class Projection(Node):
    """With `star`, the variables in scope come first, sorted by name."""

    items: tuple[ReturnItem, ...]
    star: bool = False
    distinct: bool = False
    order: tuple[SortItem, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None


@node
class With(Clause):
    projection: Projection
    where: Expression | None = None


@node
class Return(Clause):
    projection: Projection


@node
class Create(Clause):
    patterns: tuple[PathPattern, ...]


@node
class SetProperty(Node):
    target: Property
    value: Expression


@node
class SetProperties(Node):
    """`n = map`, or with `merge`, `n += map`."""

    variable: Variable
    value: Expression
    merge: bool


@node
class SetLabels(Node):
    variable: Variable
    labels: tuple[Name, ...]


SetItem: TypeAlias = SetProperty | SetProperties | SetLabels


@node
class Set(Clause):
    items: tuple[SetItem, ...]


@node
class RemoveProperty(Node):
    target: Property


@node
class RemoveLabels(Node):
    variable: Variable
    labels: tuple[Name, ...]


@node
class Remove(Clause):
    items: tuple[RemoveProperty | RemoveLabels, ...]


@node
class Merge(Clause):
    pattern: PathPattern
    on_create: tuple[SetItem, ...] = ()
    on_match: tuple[SetItem, ...] = ()


@node
class Delete(Clause):
    targets: tuple[Expression, ...]
    detach: bool = False


@node
class Foreach(Clause):
    variable: Variable
    source: Expression
    clauses: tuple[Clause, ...]


@node
class LoadCsv(Clause):
    source: Expression
    variable: Variable
    headers: bool = False
    delimiter: str | None = None


@node
class YieldItem(Node):
    """`variable` is the alias, or else the column's own name."""

    column: str
    variable: Variable


@node
class CallProcedure(Clause):
    """`name` is as typed. `arguments` is None without parentheses, `yields` without named columns."""

    name: str
    arguments: tuple[Expression, ...] | None
    yields: tuple[YieldItem, ...] | None = None
    where: Expression | None = None
    yield_star: bool = False
    name_span: Span = field(default=NOWHERE, kw_only=True)


@node
class CallSubquery(Clause):
    """`imports` is None for `CALL { … }`, which imports by a leading WITH. `CALL (*)` sets `import_all`."""

    query: Query
    imports: tuple[Variable, ...] | None = None
    import_all: bool = False
    optional: bool = False


# Statements


@node
class SingleQuery(Node):
    clauses: tuple[Clause, ...]


@node
class Query(Node):
    """More than one part is a UNION."""

    parts: tuple[SingleQuery, ...]
    union_all: bool = False


@node
class CreateIndex(Node):
    """`kind` is the word before INDEX, or empty: RANGE, BTREE, TEXT or POINT."""

    name: str | None
    label: Name
    properties: tuple[Name, ...]
    on_relationships: bool = False
    if_not_exists: bool = False
    kind: str = ""


@node
class DropIndex(Node):
    """By name, or in the old spelling by label and properties."""

    name: str | None
    if_exists: bool = False
    label: Name | None = None
    properties: tuple[Name, ...] = ()


ConstraintKind: TypeAlias = typing.Literal["unique", "key", "exists"]


@node
class CreateConstraint(Node):
    name: str | None
    label: Name
    properties: tuple[Name, ...]
    kind: ConstraintKind
    on_relationships: bool = False
    if_not_exists: bool = False


@node
class DropConstraint(Node):
    """By name, or in the old spelling by its definition."""

    name: str | None
    if_exists: bool = False
    definition: CreateConstraint | None = None


@node
class Show(Node):
    """`yields` is None without YIELD; its ORDER BY, SKIP and LIMIT are in the projection."""

    what: typing.Literal["indexes", "constraints"]
    yields: Projection | None = None
    where: Expression | None = None
    returns: Projection | None = None


SchemaCommand: TypeAlias = CreateIndex | DropIndex | CreateConstraint | DropConstraint | Show
Statement: TypeAlias = Query | SchemaCommand

_N = TypeVar("_N", bound=Node)


def children(parent: Node) -> list[Node]:
    """In the order of the fields."""
    found: list[Node] = []
    names: tuple[str, ...] = parent.__match_args__
    for name in names:
        value = getattr(parent, name)
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple:
            found += value
    return found


def walk(root: Node, descend: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Every node, parents first. A node for which `descend` is false is given, but not its children."""
    pending = [root]
    while pending:
        current = pending.pop()
        yield current
        if descend is None or descend(current):
            pending += reversed(children(current))


def transform(root: _N, rewrite: Callable[[Node], Node | None]) -> _N:
    """Rebuild from the top. A node that `rewrite` gives stands as it is; None goes on to the children."""
    replacement = rewrite(root)
    if replacement is not None:
        return typing.cast(_N, replacement)
    changes: dict[str, typing.Any] = {}
    for name, old in root.named_fields().items():
        if isinstance(old, Node):
            if (new := transform(old, rewrite)) is not old:
                changes[name] = new
        elif type(old) is tuple:
            items = tuple(transform(item, rewrite) for item in old)
            if any(item is not before for item, before in zip(items, old, strict=True)):
                changes[name] = items
    return replace(root, **changes) if changes else root
