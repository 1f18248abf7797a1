"""WITH and RETURN: their columns, grouping, and what ORDER BY, WHERE, SKIP and LIMIT may see."""

from collections.abc import Collection

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.checking.expressions import Context, fail
from ontoshell.cypher.checking.patterns import PatternChecker
from ontoshell.cypher.checking.scopes import Scope
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type


class ProjectionChecker(PatternChecker):
    def project(self, clause: s.With | s.Return, scope: Scope, *, needs_names: bool) -> dict[str, Type]:
        """The clause's columns. A scope's `outer` holds a subquery's imports, which no WITH drops."""
        projection = clause.projection
        starred = facts.starred(projection, scope.own, last=isinstance(clause, s.Return))
        columns = {name: scope.own[name] for name in starred}
        projected: dict[s.Expression, Type] = {}
        context = Context(scope, aggregates=True)
        named: set[str] = set()
        for item in projection.items:
            kind = self.check(item.expression, context)
            if item.name in named:
                message = f"Two columns are called {quote_name(item.name)}. Give one another name with AS."
                fail(message, (item.alias or item).span, "ColumnNameConflict")
            named.add(item.name)
            columns[item.name] = projected[item.expression] = kind

        aggregating = {expression for expression in projected if facts.contains_aggregate(expression)}
        keys = {*projected, *map(s.Variable, starred)} - aggregating
        # `RETURN a {.name, friends: collect(b)}` has long been Neo4j's idiom for grouping by `a`.
        keys |= {each.subject for each in aggregating if isinstance(each, s.MapProjection)}
        for item in projection.items:
            if item.expression in aggregating:
                _check_grouping(item.expression, keys, scope.own)

        if aggregating or projection.distinct:
            self.dropped.update(scope.own)
            after = Context(Scope(scope.outer, columns), projected=projected)
        else:
            after = Context(Scope(scope, columns))
        for sort in projection.order:
            self.check(sort.expression, after)
            if aggregating and facts.contains_aggregate(sort.expression) and sort.expression not in projected:
                _check_grouping(sort.expression, keys, scope.own.keys() - columns.keys())
        self._row_count("SKIP", projection.skip)
        self._row_count("LIMIT", projection.limit)
        if isinstance(clause, s.With):
            self.condition(clause.where, after)
        for item in projection.items if needs_names else ():
            if item.alias is None and not isinstance(item.expression, s.Variable):
                fail("This needs a name to be passed on. Add AS and one.", item.span, "NoExpressionAlias")
        self.dropped.update(scope.own)
        return columns

    def _row_count(self, keyword: str, count: s.Expression | None) -> None:
        if count is None:
            return
        if facts.variable_names(count):
            message = f"{keyword} can't depend on a variable. Use a number or a parameter."
            fail(message, count.span, "NonConstantExpression")
        self.expect(count, Context(Scope()), keyword, "INTEGER")
        if isinstance(count, s.Literal) and isinstance(count.value, int) and count.value < 0:
            fail(f"{keyword} can't be negative.", count.span, "NegativeIntegerArgument")


def _is_simple(expression: s.Node) -> bool:
    while isinstance(expression, s.Property):
        expression = expression.subject
    return isinstance(expression, s.Variable)


def _check_grouping(
    expression: s.Expression, keys: Collection[s.Expression], varying: Collection[str]
) -> None:
    """Beside an aggregate, only a variable or property that is a column of its own has one value a group."""

    def blank(node: s.Node) -> s.Node | None:
        if isinstance(node, s.SubqueryExpression):
            return node
        return s.Literal(None) if facts.is_aggregate(node) or (_is_simple(node) and node in keys) else None

    rest = s.transform(expression, blank)
    loose = {name for name in facts.variable_names(rest) if name in varying and s.Variable(name) not in keys}
    for node in s.walk(rest) if loose else ():
        if isinstance(node, s.Variable) and node.name in loose:
            message = (
                f"{quote_name(node.name)} stands beside an aggregate, but is no grouping key. "
                "Group in a WITH first, and combine the results after it."
            )
            fail(message, node.span, "AmbiguousAggregationExpression")
