"""WITH and RETURN: their columns, grouping, and what ORDER BY, WHERE, SKIP and LIMIT may see."""

from collections.abc import Collection

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding, Scope
from ontoshell.cypher.checking.expressions import Context
from ontoshell.cypher.checking.patterns import PatternChecker
from ontoshell.cypher.text import quote_name


class ProjectionChecker(PatternChecker):
    def project(self, clause: s.With | s.Return, scope: Scope, *, needs_names: bool) -> Scope:
        """The scope after the clause. A scope's `outer` holds a subquery's imports, which no WITH drops."""
        projection = clause.projection
        starred = facts.starred(projection, scope.own, last=isinstance(clause, s.Return))
        result = Scope(scope.outer, {name: scope.own[name] for name in starred})
        named: set[str] = set()
        for item in projection.items:
            self._column(item, scope, result)
            if item.name in named:
                message = f"Two columns are called {quote_name(item.name)}. Give one another name with AS."
                self.fault(message, (item.alias or item).span, "ColumnNameConflict")
            named.add(item.name)
        columns = self.resolved.outputs[id(clause)] = dict(result.own)

        projected = {item.expression: item.expression for item in projection.items}
        aggregating = {expression for expression in projected if facts.contains_aggregate(expression)}
        keys = {*projected, *map(s.Variable, starred)} - aggregating
        # `RETURN a {.name, friends: collect(b)}` has long been Neo4j's idiom for grouping by `a`.
        keys |= {each.subject for each in aggregating if isinstance(each, s.MapProjection)}
        for item in projection.items:
            if item.expression in aggregating:
                self._check_grouping(item.expression, keys, scope.own)

        if aggregating or projection.distinct:
            self.dropped.update(scope.own)
            after = Context(Scope(scope.outer, columns), projected=projected)
        else:
            after = Context(Scope(scope, columns))
        for sort in projection.order:
            self.check(sort.expression, after)
            if aggregating and facts.contains_aggregate(sort.expression) and sort.expression not in projected:
                self._check_grouping(sort.expression, keys, scope.own.keys() - columns.keys())
        self._row_count("SKIP", projection.skip)
        self._row_count("LIMIT", projection.limit)
        if isinstance(clause, s.With):
            self._learn_from_condition(clause.where, after.scope)
            self.condition(clause.where, after)
        for item in projection.items if needs_names else ():
            if item.alias is None and not isinstance(item.expression, s.Variable):
                self.fault(
                    "This needs a name to be passed on. Add AS and one.", item.span, "NoExpressionAlias"
                )
        self.dropped.update(scope.own)
        return result

    def _column(self, item: s.ReturnItem, scope: Scope, result: Scope) -> None:
        kind = self.check(item.expression, Context(scope, aggregates=True))
        source = self.resolved.binding_of(item.expression)
        if source is None:
            column = Binding(item.name, kind, item)
        elif source.name == item.name:
            column = source
        else:
            column = Binding(item.name, kind, item, source.nullable, self.labels(source), (source,))
        self.introduce(column, result, item.alias)

    def _row_count(self, keyword: str, count: s.Expression | None) -> None:
        if count is None:
            return
        if facts.variable_names(count):
            message = f"{keyword} can't depend on a variable. Use a number or a parameter."
            self.fault(message, count.span, "NonConstantExpression")
        self.expect(count, Context(Scope()), keyword, "INTEGER")
        if isinstance(count, s.Literal) and isinstance(count.value, int) and count.value < 0:
            self.fault(f"{keyword} can't be negative.", count.span, "NegativeIntegerArgument")

    def _check_grouping(
        self, expression: s.Expression, keys: Collection[s.Expression], varying: Collection[str]
    ) -> None:
        """Beside an aggregate, only a variable or property that is a column itself has one value a group."""
        for variable in facts.ungrouped_variables(expression, [key for key in keys if _is_simple(key)]):
            if variable.name in varying:
                message = (
                    f"{quote_name(variable.name)} stands beside an aggregate, but is no grouping key. "
                    "Group in a WITH first, and combine the results after it."
                )
                self.fault(message, variable.span, "AmbiguousAggregationExpression")


def _is_simple(expression: s.Node) -> bool:
    while isinstance(expression, s.Property):
        expression = expression.subject
    return isinstance(expression, s.Variable)
