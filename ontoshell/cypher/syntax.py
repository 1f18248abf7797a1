"""The syntax tree: what a statement says, in one spelling, with the place of every part.

Spans are keyword-only and take no part in equality, so two nodes are equal when they say the same thing.
The same goes for what is kept only to be printed: an expression's `parentheses`, which its span includes,
and a statement's `comments`.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import TypeAlias, TypeVar

from ontoshell.cypher.features import FeatureUse
from ontoshell.cypher.nodes import NOWHERE
from ontoshell.cypher.nodes import Node as Node
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen


@frozen
class Expression(Node):
    parentheses: int = field(default=0, kw_only=True)  # pairs written around it


class Comment(typing.NamedTuple):
    span: Span
    text: str  # with its // or /* */


@frozen
class Root(Node):
    """What may be a whole statement. In a subquery, these fields are empty."""

    comments: tuple[Comment, ...] = field(default=(), kw_only=True)
    features: tuple[FeatureUse, ...] = field(default=(), kw_only=True)


class Clause(Node):
    __slots__ = ()


# Labels and relationship types


@frozen
class Name(Node):
    """A label, type or property name, without its backticks."""

    name: str


@frozen
class LabelOr(Node):
    operands: tuple[LabelTerm, ...]


@frozen
class LabelAnd(Node):
    operands: tuple[LabelTerm, ...]


@frozen
class LabelNot(Node):
    operand: LabelTerm


@frozen
class AnyLabel(Node):
    """`%`: at least one label."""


@frozen
class DynamicLabel(Node):
    """`$(x)` or `$all(x)`: all the labels that a string or a list names. With `any`, `$any(x)`."""

    expression: Expression
    any: bool = False


LabelTerm: TypeAlias = Name | LabelOr | LabelAnd | LabelNot | AnyLabel | DynamicLabel


# Expressions


@frozen
class Literal(Expression):
    """A minus sign before a number is part of it. `1`, `1.0` and `true` are three different literals."""

    value: bool | int | float | str | None

    def identity(self) -> tuple[object, ...]:
        return type(self.value), repr(self.value) if type(self.value) is float else self.value  # NaN too


@frozen
class Parameter(Expression):
    name: str


@frozen
class Variable(Expression):
    """Both a use and, in patterns and aliases, a declaration."""

    name: str


# These calls are read as variables, which LOAD CSV binds.
LINE_NUMBER, FILE_NAME = CSV_PLACE = ("linenumber()", "file()")


@frozen
class ListLiteral(Expression):
    items: tuple[Expression, ...]


@frozen
class MapEntry(Node):
    key: str
    value: Expression
    key_span: Span = field(default=NOWHERE, kw_only=True)


@frozen
class MapLiteral(Expression):
    entries: tuple[MapEntry, ...]


@frozen
class DynamicMap(MapLiteral):
    """A pattern's properties in an inlined procedure, whose keys are computed. Its `entries` are empty."""

    expression: Expression


@frozen
class MapProjection(Expression):
    """`n {.*, .a, b, c: 1}`. The entry of `.a` is `a: n.a`, and that of `b` is `b: b`."""

    subject: Variable
    entries: tuple[MapEntry, ...]
    all_properties: bool = False


@frozen
class Property(Expression):
    subject: Expression
    key: str
    key_span: Span = field(default=NOWHERE, kw_only=True)


@frozen
class DynamicProperty(Property):
    """`n[key]` as what SET or REMOVE changes. Its own `key` is empty."""

    computed_key: Expression


@frozen
class Subscript(Expression):
    subject: Expression
    index: Expression


@frozen
class Slice(Expression):
    subject: Expression
    start: Expression | None
    end: Expression | None


@frozen
class HasLabels(Expression):
    """`n:A:B`; all of `labels` must hold."""

    subject: Expression
    labels: tuple[LabelTerm, ...]


@frozen
class Unary(Expression):
    operator: typing.Literal["-", "+", "NOT"]
    operand: Expression


@frozen
class Binary(Expression):
    """Operators: `+ - * / % ^ || = <> < <= > >= =~ IN`, `STARTS WITH`, `ENDS WITH` and `CONTAINS`.

    `!=` is read as `<>`, and `a < b < c` as `a < b AND b < c`.
    """

    operator: str
    left: Expression
    right: Expression


@frozen
class Logical(Expression):
    """A whole run of one operator, so a thousand ORs are no deeper than one."""

    operator: typing.Literal["AND", "OR", "XOR"]
    operands: tuple[Expression, ...]


@frozen
class IsNull(Expression):
    operand: Expression
    negated: bool = False


class ValueType(typing.NamedTuple):
    """Any of `kinds`, such as "null", "localtime" or "any" but null; or a list of one of `lists`."""

    kinds: frozenset[str]
    lists: tuple[ValueType, ...] = ()


@frozen
class IsType(Expression):
    """`x IS :: INTEGER`. `IS NOT ::` is read as NOT before it."""

    operand: Expression
    type: ValueType


NormalFormName: TypeAlias = typing.Literal["NFC", "NFD", "NFKC", "NFKD"]


@frozen
class NormalForm(Expression):
    """The second argument of `normalize(text, NFKC)`."""

    name: NormalFormName


@frozen
class IsNormalized(Expression):
    """`IS NOT NORMALIZED` is read as NOT before it."""

    operand: Expression
    form: NormalFormName = "NFC"


@frozen
class FunctionCall(Expression):
    """`name` is in lower case, with its namespace: `toupper`, `duration.between`.

    `trim(LEADING c FROM text)` is read as `ltrim(text, c)`, and `count(ALL x)` as `count(x)`.
    """

    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False
    name_span: Span = field(default=NOWHERE, kw_only=True)


@frozen
class CountStar(Expression):
    pass


@frozen
class When(Node):
    condition: Expression
    result: Expression


@frozen
class Case(Expression):
    """With a `subject`, each condition is a value to compare it with.

    `CASE x WHEN > 1` is read as `CASE WHEN x > 1`.
    """

    subject: Expression | None
    branches: tuple[When, ...]
    default: Expression | None


@frozen
class ListComprehension(Expression):
    variable: Variable
    source: Expression
    where: Expression | None
    projection: Expression | None


@frozen
class Quantifier(Expression):
    kind: typing.Literal["all", "any", "none", "single"]
    variable: Variable
    source: Expression
    where: Expression


@frozen
class Reduce(Expression):
    accumulator: Variable
    initial: Expression
    variable: Variable
    source: Expression
    step: Expression


@frozen
class PatternComprehension(Expression):
    pattern: PathPattern
    where: Expression | None
    projection: Expression


@frozen
class PatternPredicate(Expression):
    """`(a)-->(b)` as a condition, or with `in_exists`, as `exists((a)-->(b))`."""

    pattern: PathPattern
    in_exists: bool = False


@frozen
class ShortestPathExpression(Expression):
    """`shortestPath(…)` or `allShortestPaths(…)` outside MATCH; `pattern.shortest` says which."""

    pattern: PathPattern


@frozen
class SubqueryExpression(Expression):
    """The short form `EXISTS { (a)-->(b) WHERE … }` is a query of one MATCH. Only COLLECT needs a RETURN."""

    kind: typing.Literal["EXISTS", "COUNT", "COLLECT"]
    query: Query


# Patterns


@frozen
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


@frozen
class Length(Node):
    """`*` is 1 to None, `*3` is 3 to 3 and `*..3` is 1 to 3. After the arrow, `*` and `{,3}` start at 0."""

    minimum: int
    maximum: int | None
    is_quantifier: bool = field(default=False, kw_only=True)  # written after the arrow


Direction: TypeAlias = typing.Literal["right", "left", "both"]


@frozen
class RelationshipPattern(Node):
    """Any of `types` may hold: `:A|B` is two Names. The span has the whole arrow, and its quantifier."""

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

    def reversed(self) -> RelationshipPattern:
        opposite: dict[Direction, Direction] = {"left": "right", "right": "left", "both": "both"}
        return replace(self, direction=opposite[self.direction])


@frozen
class Selector(Node):
    """`SHORTEST k`, `SHORTEST k GROUPS` or `ANY k`. `ALL SHORTEST` is `SHORTEST 1 GROUPS`."""

    kind: typing.Literal["shortest", "shortest groups", "any"]
    count: int = 1


@frozen
class PathPattern(Node):
    """`relationships[i]` joins `nodes[i]` and `nodes[i + 1]`."""

    variable: Variable | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...] = ()
    shortest: typing.Literal["one", "all"] | None = None  # in shortestPath() or allShortestPaths()
    selector: Selector | None = None

    @property
    def groups(self) -> tuple[PathGroup, ...]:
        return tuple(hop for hop in self.relationships if isinstance(hop, PathGroup))


@frozen
class PathGroup(RelationshipPattern):
    """`((a)-->(b) WHERE …){1,3}`, which joins two nodes as a relationship does.

    `length` counts its repeats, and is None without a quantifier. It has no variable, types or properties.
    Where no node is written beside it, the path has an empty one, with an empty span.
    """

    pattern: PathPattern = PathPattern(None, ())


# Clauses


@frozen
class Match(Clause):
    """Planner hints (`USING INDEX …`) change no answer, and are kept as text."""

    patterns: tuple[PathPattern, ...]
    where: Expression | None = None
    optional: bool = False
    hints: tuple[str, ...] = field(default=(), kw_only=True)


@frozen
class Unwind(Clause):
    source: Expression
    variable: Variable


@frozen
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

    def identity(self) -> tuple[object, ...]:
        return self.expression, self.alias, self.name


@frozen
class SortItem(Node):
    expression: Expression
    descending: bool = False


@frozen
class Projection(Node):
    """With `star`, the variables in scope come first, sorted by name."""

    items: tuple[ReturnItem, ...]
    star: bool = False
    distinct: bool = False
    order: tuple[SortItem, ...] = ()
    skip: Expression | None = None
    limit: Expression | None = None


@frozen
class With(Clause):
    """ORDER BY, SKIP or LIMIT on its own is read as `WITH *` before it, and is `bare`."""

    projection: Projection
    where: Expression | None = None
    bare: bool = False


@frozen
class Return(Clause):
    projection: Projection


@frozen
class Create(Clause):
    patterns: tuple[PathPattern, ...]


@frozen
class SetProperty(Node):
    target: Property
    value: Expression


@frozen
class SetProperties(Node):
    """`n = map`, or with `merge`, `n += map`."""

    variable: Variable
    value: Expression
    merge: bool


@frozen
class SetLabels(Node):
    variable: Variable
    labels: tuple[Name, ...]
    dynamic: tuple[DynamicLabel, ...] = ()


SetItem: TypeAlias = SetProperty | SetProperties | SetLabels


@frozen
class Set(Clause):
    items: tuple[SetItem, ...]


@frozen
class RemoveProperty(Node):
    target: Property


@frozen
class RemoveLabels(Node):
    variable: Variable
    labels: tuple[Name, ...]
    dynamic: tuple[DynamicLabel, ...] = ()


@frozen
class Remove(Clause):
    items: tuple[RemoveProperty | RemoveLabels, ...]


@frozen
class Merge(Clause):
    pattern: PathPattern
    on_create: tuple[SetItem, ...] = ()
    on_match: tuple[SetItem, ...] = ()


@frozen
class Delete(Clause):
    targets: tuple[Expression, ...]
    detach: bool = False


@frozen
class Foreach(Clause):
    variable: Variable
    source: Expression
    clauses: tuple[Clause, ...]


@frozen
class LoadCsv(Clause):
    source: Expression
    variable: Variable
    headers: bool = False
    delimiter: str | None = None


@frozen
class YieldItem(Node):
    """`variable` is the alias, or else the column's own name."""

    column: str
    variable: Variable


@frozen
class CallProcedure(Clause):
    """`name` is as typed. `arguments` is None without parentheses, `yields` without named columns."""

    name: str
    arguments: tuple[Expression, ...] | None
    yields: tuple[YieldItem, ...] | None = None
    where: Expression | None = None
    yield_star: bool = False
    optional: bool = False
    name_span: Span = field(default=NOWHERE, kw_only=True)


@frozen
class Batching(Node):
    """`IN 2 CONCURRENT TRANSACTIONS OF 100 ROWS ON ERROR CONTINUE REPORT STATUS AS status`."""

    rows: Expression | None = None
    on_error: typing.Literal["CONTINUE", "BREAK", "FAIL"] | None = None
    status: Variable | None = None
    concurrent: bool = False
    concurrency: Expression | None = None


@frozen
class CallSubquery(Clause):
    """`imports` is None for `CALL { … }`, which imports by a leading WITH. `CALL (*)` sets `import_all`."""

    query: Query
    imports: tuple[Variable, ...] | None = None
    import_all: bool = False
    optional: bool = False
    batching: Batching | None = None

    @property
    def in_transactions(self) -> bool:
        return self.batching is not None


@frozen
class CallBatches(CallSubquery):
    """The action of apoc.periodic.iterate. It takes a batch's `columns` all at once, unless `one_by_one`."""

    columns: tuple[Variable, ...] = ()
    one_by_one: bool = False


@frozen
class Finish(Clause):
    """Ends a query that returns nothing."""


AnyClause: TypeAlias = (
    Match
    | Unwind
    | With
    | Return
    | Finish
    | Create
    | Merge
    | Set
    | Remove
    | Delete
    | Foreach
    | LoadCsv
    | CallProcedure
    | CallSubquery
)


def exhaustive(clause: Clause) -> AnyClause:
    """For a `match` that ends in `assert_never`, so that mypy reports the clauses that it leaves out."""
    return typing.cast(AnyClause, clause)


# Statements


@frozen
class SingleQuery(Node):
    clauses: tuple[Clause, ...]


@frozen
class Query(Root):
    """More than one part is a UNION."""

    parts: tuple[SingleQuery, ...]
    union_all: bool = False


@frozen
class CreateIndex(Root):
    """`kind` is the word before INDEX, or empty: RANGE, BTREE, TEXT, POINT, FULLTEXT, VECTOR or LOOKUP.

    A LOOKUP index has an empty label, and no properties.
    """

    name: str | None
    label: Name
    properties: tuple[Name, ...]
    on_relationships: bool = False
    if_not_exists: bool = False
    kind: str = ""
    more_labels: tuple[Name, ...] = ()  # of a FULLTEXT index on `:A|B`
    options: Expression | None = None
    name_parameter: Parameter | None = None


@frozen
class DropIndex(Root):
    """By name, or in the old spelling by label and properties."""

    name: str | None
    if_exists: bool = False
    label: Name | None = None
    properties: tuple[Name, ...] = ()
    name_parameter: Parameter | None = None


ConstraintKind: TypeAlias = typing.Literal["unique", "key", "exists", "type"]


@frozen
class CreateConstraint(Root):
    name: str | None
    label: Name
    properties: tuple[Name, ...]
    kind: ConstraintKind
    on_relationships: bool = False
    if_not_exists: bool = False
    type: ValueType | None = None
    options: Expression | None = None
    name_parameter: Parameter | None = None


@frozen
class DropConstraint(Root):
    """By name, or in the old spelling by its definition."""

    name: str | None
    if_exists: bool = False
    definition: CreateConstraint | None = None
    name_parameter: Parameter | None = None


@frozen
class Show(Root):
    """`yields` is None without YIELD; its ORDER BY, SKIP and LIMIT are in the projection."""

    what: typing.Literal["indexes", "constraints", "functions", "procedures"]
    yields: Projection | None = None
    where: Expression | None = None
    returns: Projection | None = None
    kind: str = ""  # the words before `what`, such as VECTOR, NODE KEY or BUILT IN
    executable_by: str | None = None  # empty for the current user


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
        if type(current) is not Literal and (descend is None or descend(current)):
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
