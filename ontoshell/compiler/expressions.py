"""Expressions as SQL: names, graph elements and subqueries. What an operator means is decided in `values`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from itertools import pairwise

from ontoshell.compiler import shortcuts
from ontoshell.compiler.context import Context
from ontoshell.compiler.dynamic_labels import has_dynamic_labels
from ontoshell.compiler.error_deferral import Constants, is_constant, must_wait
from ontoshell.compiler.lookahead import SUBQUERIES
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.terms import (
    Entity,
    EntityList,
    Term,
    as_value,
    has_labels,
    label_condition,
    looked_up,
)
from ontoshell.compiler.values import containers, entities, filters, functions, operators
from ontoshell.compiler.values.comparison import text_or_null
from ontoshell.compiler.values.fragments import Fragment, Type, expect, literal
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import (
    is_aggregate,
    is_dynamic,
    is_written_out,
    shares_a_draw,
    skim,
    variable_names,
    written_value,
)
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Sql, commas, raw, separated

_COSTLY = (*SUBQUERIES, s.ListComprehension, s.Quantifier, s.Reduce, s.Logical)
_OPERANDS = (s.Literal, s.Parameter, s.Variable, s.ListLiteral, s.MapLiteral)


@frozen
class Scope:
    """`known` holds expressions that were computed earlier: grouping keys and aggregates."""

    pipeline: Pipeline
    variables: Mapping[str, Term]
    known: Mapping[s.Expression, Term] = field(default_factory=dict)
    anchors: tuple[str, ...] = ()
    constants: Constants = Constants.PLANNED

    @staticmethod
    def of(pipeline: Pipeline, variables: Mapping[str, Term] | None = None) -> Scope:
        """With `variables` in place of those that the pipeline has."""
        query = pipeline.query
        has_one_row = pipeline.anchors is None and not (query.sources or query.conditions)
        constants = Constants.PLANNED if has_one_row else Constants.DEFERRED
        visible = pipeline.visible if variables is None else variables
        return Scope(pipeline, visible, {}, pipeline.anchors or (), constants)

    @property
    def context(self) -> Context:
        return self.pipeline.context

    def binding(self, name: str, term: Term) -> Scope:
        known = {
            expression: value
            for expression, value in self.known.items()
            if name not in variable_names(expression) or is_aggregate(expression)
        }
        return replace(self, variables={**self.variables, name: term}, known=known)

    def per_row(self, *aliases: str) -> Scope:
        """The scope of a subquery that is evaluated for each of the present rows."""
        return replace(
            self, anchors=tuple(dict.fromkeys((*self.anchors, *self.pipeline.query.aliases(), *aliases)))
        )

    def deferring(self) -> Scope:
        """The scope of an expression that perhaps no row reaches."""
        return self._with(Constants.DEFERRED) if self.constants is Constants.PLANNED else self

    def planned(self) -> Scope:
        return self._with(Constants.PLANNED) if self.constants is Constants.DEFERRED else self

    def _with(self, constants: Constants) -> Scope:
        return Scope(self.pipeline, self.variables, self.known, self.anchors, constants)

    def term(self, expression: s.Expression) -> Term:
        if self.known and (found := self.known.get(expression)) is not None:
            return found
        try:
            if self.constants is Constants.DEFERRED and must_wait(expression, self.variables):
                return self.context.on_demand(self._with(Constants.HIDDEN).value(expression))
            term = self._compile(expression)
            if self.constants is Constants.PLANNED or not isinstance(term, Fragment):
                return term
            is_hidden = self.constants is Constants.HIDDEN and isinstance(expression, _OPERANDS)
            return self.context.on_demand(term.when_needed) if is_hidden else term.when_needed
        except StatementError as error:
            error.span = error.span or expression.span
            raise

    def value(self, expression: s.Expression) -> Fragment:
        return as_value(self.context, self.term(expression))

    def optional(self, expression: s.Expression | None) -> Fragment | None:
        return None if expression is None else self.value(expression)

    def condition(self, expression: s.Expression, alone: bool = True) -> Sql:
        """SQL that is true exactly when the expression is. It need not tell false from null."""
        if self.constants is Constants.DEFERRED:
            return self.planned().condition(expression, alone)
        try:
            match expression:
                case _ if self.known and expression in self.known:
                    pass
                case s.Logical("AND" | "OR" as operator, operands) if not _shares_an_operand(expression):
                    parts = [self.condition(operand, alone and operator == "AND") for operand in operands]
                    return raw("({})", separated(f" {operator} ", parts))
                case _ if self.context.is_volatile(expression):
                    pass  # The forms that indexes serve repeat an operand, which would draw again.
                case s.Binary("=", s.FunctionCall("elementid", (subject,)), text) if isinstance(
                    entity := self.term(subject), Entity
                ):
                    return shortcuts.has_element_id(self.context, entity, self.value(text))
                case s.Binary("=", s.FunctionCall("id", (subject,)), s.Literal() | s.Parameter() as id_) if (
                    isinstance(entity := self.term(subject), Entity) and self.value(id_).type is Type.INTEGER
                ):
                    return raw("({} = {})", entity.id, self.context.ids.from_integer(self.value(id_).sql))
                case s.Binary(operator, left, right):
                    return self.comparison(operator, self.term(left), self.term(right), alone)
            return expect(self.value(expression), Type.BOOLEAN, "WHERE")
        except StatementError as error:
            error.span = error.span or expression.span
            raise

    def comparison(self, operator: str, left: Term, right: Term, alone: bool = True) -> Sql:
        if by_id := shortcuts.compare(self.context, operator, left, right):
            return by_id.sql
        return filters.condition(
            operator, as_value(self.context, left), as_value(self.context, right), alone=alone
        )

    def property(self, subject: Term, key: str) -> Fragment:
        if isinstance(subject, Entity):
            return subject.property(key)
        return containers.member(as_value(self.context, subject), key)

    def elements(
        self, source: Term, alias: str, *, lenient: bool = False
    ) -> tuple[containers.Elements, Term]:
        """A list's elements as rows, and the element."""
        if isinstance(source, EntityList):
            integers = raw("to_jsonb({})", self.context.ids.to_integers(source.ids()))
            ids = containers.elements(Fragment(integers, Type.LIST, Type.INTEGER), alias)
            id_sql = self.context.ids.from_integer(ids.value.sql)
            return ids, looked_up(self.context, source.item, id_sql, source.names, nullable=False)
        elements = containers.elements(as_value(self.context, source), alias, lenient)
        return elements, elements.value

    def _compile(self, expression: s.Expression) -> Term:
        match expression:
            case s.Variable(name):
                if name not in self.variables:
                    raise CypherSyntaxError(
                        f"The variable `{name}` is not defined.", kind="UndefinedVariable"
                    )
                return self.variables[name]
            case s.Property(subject, key):
                return self.property(self.term(subject), key)
            case s.Literal(value):
                return literal(value)
            case s.Parameter(name):
                return self.context.parameter(name)
            case s.ListLiteral() | s.MapLiteral() if is_written_out(expression):
                return literal(written_value(expression))
            case s.ListLiteral(items):
                return containers.list_of([self.value(item) for item in items])
            case s.MapLiteral(entries):
                return self._map(entries)
            case s.MapProjection():
                return self._map_projection(expression)
            case s.Subscript(subject, index):
                return shortcuts.subscript(self.context, self.term(subject), self.value(index))
            case s.Slice(subject, start, end):
                return containers.slice_of(self.value(subject), self.optional(start), self.optional(end))
            case s.HasLabels(subject, labels):
                return self.has_labels(self.term(subject), labels)
            case s.Unary(operator, operand):
                return operators.unary(operator, self.value(operand))
            case s.IsNull(operand, negated):
                witness = shortcuts.witness(self.term(operand))
                return operators.unary("IS NOT NULL" if negated else "IS NULL", witness)
            case s.IsType(operand, wanted):
                return operators.is_type(self.value(operand), wanted)
            case s.NormalForm(name):
                return literal(name)
            case s.IsNormalized(operand, form):
                test = raw("({} IS {} NORMALIZED)", text_or_null(self.value(operand)), form)
                return Fragment(test, Type.BOOLEAN)
            case s.Binary("=~", text, pattern):  # The pattern is slow to translate for each row.
                return self._binary("=~", self.term(text), self.planned().term(pattern))
            case s.Binary(operator, left, right):
                return self._binary(operator, self.term(left), self.term(right))
            case s.Logical() if _shares_an_operand(expression):
                return self.term(_drawn_once(expression))
            case s.Logical(operator, operands):
                return _logical(operator, self._guard_first(operands))
            case s.Case(subject, branches, default):
                tests, later = self._guard_first([branch.condition for branch in branches]), self.deferring()
                arms = [(test, later.value(arm.result)) for test, arm in zip(tests, branches, strict=True)]
                return operators.case(self.optional(subject), arms, later.optional(default))
            case s.FunctionCall("coalesce", (first, *rest)):
                return self._call("coalesce", [self.term(first), *map(self.deferring().term, rest)])
            case s.FunctionCall("startnode" | "endnode" as name, (link,)) if self.context.is_volatile(link):
                drawn = s.Variable("\0drawn")  # once, though each column of the node is looked up apart
                ends = s.ListComprehension(
                    drawn, s.ListLiteral((link,)), None, s.FunctionCall(name, (drawn,))
                )
                return self.term(s.Subscript(ends, s.Literal(0)))
            case s.FunctionCall() | s.CountStar() if is_aggregate(expression):
                raise CypherSyntaxError(
                    "An aggregating function belongs in the items of WITH or RETURN.",
                    kind="InvalidAggregation",
                )
            case s.FunctionCall(name, arguments):
                return self._call(name, [self.term(argument) for argument in arguments])
            case s.ListComprehension() | s.Quantifier() | s.Reduce():
                return self._iteration(expression)
            case _ if isinstance(expression, SUBQUERIES):
                return self.pipeline.subquery(expression, self.variables, self.per_row().anchors)
        raise Unsupported(f"The built-in engine does not support {type(expression).__name__} expressions.")

    def _map(self, entries: Sequence[s.MapEntry]) -> Fragment:
        return containers.map_of([(entry.key, self.value(entry.value)) for entry in entries])

    def _map_projection(self, projection: s.MapProjection) -> Fragment:
        subject = self.term(projection.subject)
        result = self._map(projection.entries)
        if projection.all_properties:
            result = containers.merge_maps(
                as_value(self.context, self._call("properties", [subject])), result
            )
        present = shortcuts.witness(subject).sql
        return Fragment(raw("(CASE WHEN {} IS NOT NULL THEN {} END)", present, result.sql), Type.MAP)

    def has_labels(self, subject: Term, labels: Sequence[s.LabelTerm]) -> Fragment:
        if any(map(is_dynamic, labels)):
            test = has_dynamic_labels(
                self.context, subject, labels, self.value, lambda term: self.has_labels(subject, [term]).sql
            )
            return Fragment(test, Type.BOOLEAN)
        if isinstance(subject, Entity):
            return Fragment(has_labels(self.context, subject, labels), Type.BOOLEAN)
        value = as_value(self.context, subject)

        def has(name: str | None) -> Sql:
            if name is None:
                return raw("({} <> '[]')", functions.call("labels", [value]).sql)
            tests = (entities.has_label(value, each).sql for each in self.context.with_subtypes(name))
            return raw("({})", separated(" OR ", tests))

        return Fragment(label_condition(labels, has), Type.BOOLEAN)

    def _binary(self, operator: str, left: Term, right: Term) -> Fragment:
        return shortcuts.compare(self.context, operator, left, right) or operators.binary(
            operator, as_value(self.context, left), as_value(self.context, right)
        )

    def _guard_first(self, tests: Sequence[s.Expression]) -> list[Fragment]:
        """If the planner can settle the first test, it drops what that rules out."""
        first = self.planned() if is_constant(tests[0], self.variables) else self
        return [first.value(tests[0]), *map(self.deferring().value, tests[1:])]

    def _call(self, name: str, arguments: Sequence[Term]) -> Term:
        if len(arguments) == 1 and (short := shortcuts.call(self.context, name, arguments[0])):
            return short
        result = functions.call(name, [as_value(self.context, argument) for argument in arguments])
        if self.anchors and functions.is_volatile(name):
            # PostgreSQL evaluates a subquery only once unless it mentions the rows around it.
            rows = commas(raw("{}.*", alias) for alias in self.anchors)
            return result.at(raw("(CASE WHEN num_nulls({}) >= 0 THEN {} END)", rows, result.sql))
        return result

    def _iteration(self, expression: s.ListComprehension | s.Quantifier | s.Reduce) -> Fragment:
        alias = self.context.alias(expression.variable.name)
        elements, element = self.elements(self.per_row().term(expression.source), alias)
        inner = self.per_row(alias).deferring().binding(expression.variable.name, element)
        match expression:
            case s.Quantifier(kind, _, _, where):
                return containers.quantifier(kind, elements, inner.value(where))
            case s.Reduce(accumulator, initial, _, _, step):
                total = self.context.alias(accumulator.name)
                stepped = inner.binding(accumulator.name, containers.accumulator(total)).value(step)
                return containers.reduce(total, self.value(initial), elements, stepped)
        kept = inner.optional(expression.where)
        return containers.comprehension(
            elements, kept, inner.value(expression.projection or expression.variable)
        )


def _logical(operator: str, operands: Sequence[Fragment]) -> Fragment:
    """As a balanced tree, which keeps a thousand operands within PostgreSQL's stack."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return operators.binary(
        operator, *(_logical(operator, part) for part in (operands[:half], operands[half:]))
    )


def _shares_an_operand(chain: s.Logical) -> bool:
    """Whether it is `a < x < b` with an `x` that must be worked out once, being random or costly."""
    return shares_a_draw(chain) or any(
        isinstance(one, s.Binary)
        and isinstance(other, s.Binary)
        and one.right is other.left
        and any(isinstance(part, _COSTLY) for part in skim(one.right))
        for one, other in pairwise(chain.operands)
    )


def _drawn_once(chain: s.Logical) -> s.Expression:
    """`a < b < c` as `all(v IN [[a, b, c]] WHERE v[0] < v[1] AND v[1] < v[2])`."""
    links = [link for link in chain.operands if isinstance(link, s.Binary)]
    values = s.Variable("\0chain")
    tests = tuple(
        s.Binary(link.operator, s.Subscript(values, s.Literal(at)), s.Subscript(values, s.Literal(at + 1)))
        for at, link in enumerate(links)
    )
    operands = s.ListLiteral((links[0].left, *(link.right for link in links)))
    return s.Quantifier("all", values, s.ListLiteral((operands,)), s.Logical("AND", tests))
