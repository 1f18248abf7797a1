"""A run of reading clauses as one SELECT, from the single empty row or on top of a write's rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Literal, assert_never

from ontoshell.compiler.context import Context, Matched
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.lookahead import Lookahead, has_volatile_call
from ontoshell.compiler.matching import match
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.procedures import standard_procedures
from ontoshell.compiler.procedures.calls import Call
from ontoshell.compiler.projection import project
from ontoshell.compiler.row_order import OrderKey, RowOrder
from ontoshell.compiler.terms import (
    Entity,
    PathTerm,
    Term,
    as_value,
    joined,
    lifted,
    looked_up,
    path_through,
)
from ontoshell.compiler.values.codec import row_decoder
from ontoshell.compiler.values.containers import numbered_range
from ontoshell.compiler.values.fragments import Fragment, Type, unboxed, unify
from ontoshell.compiler.values.kinds import ENTITIES, declared_type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.pattern_graph import Condition
from ontoshell.cypher.procedures.arguments import arguments_of
from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Row
from ontoshell.sql.queries import FromItem, union_all
from ontoshell.sql.tree import Column, Part, Raw, Sql, commas, raw

_AN_ID = Fragment(Raw(), Type.INTEGER)
_MOST_STORED = 10_000_000  # as many numbers as range() puts in a list


@frozen
class Slot:
    """How a variable is kept in one column: a node or a relationship as its id, all else as `value` says."""

    column: str
    kind: Literal["node", "relationship", "value"]
    value: Fragment = _AN_ID
    names: tuple[str, ...] = ()  # as an Entity has them

    @property
    def sql_type(self) -> str:
        return self.value.type.sql


@frozen
class Output:
    sql: Sql
    columns: tuple[str, ...]
    decode: Callable[[Sequence[Sequence[bytes | None]]], list[Row]]


class Rows(Pipeline):
    @staticmethod
    def over(context: Context, source: Part, slots: Mapping[str, Slot], order: str | None = None) -> Rows:
        """Rows read from the relation `source`, in the order of its integer column `order`."""
        rows = Rows(context)
        alias = context.alias("frame")
        rows.query.add(source, alias)
        if order is not None:
            rows.order = RowOrder((OrderKey.position(Column(alias, order)),))
        for name, slot in slots.items():
            column = Column(alias, slot.column)
            rows.variables[name] = (
                slot.value.at(column)
                if slot.kind == "value"
                else rows.entity(Type(slot.kind), context.ids.from_integer(column), slot.names)
            )
        return rows

    # Expressions

    def term(self, expression: s.Expression) -> Term:
        return Scope.of(self).term(expression)

    def value(self, expression: s.Expression) -> Fragment:
        return Scope.of(self).value(expression)

    def condition(self, expression: s.Expression) -> Sql:
        return Scope.of(self).condition(expression)

    def entity(self, type_: Type, id_sql: Sql, names: tuple[str, ...] = ()) -> Entity:
        return joined(self.context, self.query, looked_up(self.context, type_, id_sql, names))

    def path(self, parts: Sequence[Entity]) -> PathTerm:
        return path_through(self.context, parts)

    def subquery(self, expression: s.Expression, outer: Mapping[str, Term], anchors: tuple[str, ...]) -> Term:
        is_test = isinstance(expression, s.PatternPredicate) or getattr(expression, "kind", None) == "EXISTS"
        if is_test:
            outer = _with_pinned_ids(outer, variable_names(expression))
        inner = Rows(self.context, outer, anchors)
        inner.runs_for_each_row = not is_test
        match expression:
            case s.PatternPredicate():
                inner.match(expression, Lookahead(as_set=True))
                return inner._exists()
            case s.PatternComprehension(projection=projection):
                returned = _returning(projection)
                inner.match(expression, Lookahead((returned,)))
                inner.apply(returned)
                return inner._collected()
            case s.ShortestPathExpression(pattern):
                path = s.Variable("\0path")
                inner.apply_all((s.Match((replace(pattern, variable=path),)), _returning(path)))
                if pattern.shortest == "all":
                    return inner._collected()
                value = as_value(self.context, *inner.variables.values())
                return Fragment(raw("({} LIMIT 1)", inner.select({"path": value.sql})), Type.PATH)
        assert isinstance(expression, s.SubqueryExpression)
        inner.run(expression.query, as_set=expression.kind == "EXISTS")
        if expression.kind != "COUNT":
            return inner._exists() if expression.kind == "EXISTS" else inner._collected()
        if inner.query.limit or inner.query.offset:
            inner.enclose()
        return Fragment(raw("({})", inner.select({"n": "count(*)"})), Type.INTEGER)

    def _exists(self) -> Fragment:
        return Fragment(raw("(EXISTS ({}))", self.query), Type.BOOLEAN)

    def _collected(self) -> Fragment:
        element = as_value(self.context, next(iter(self.variables.values())))
        self.query.order_by = self.order.items()
        listed = raw("to_jsonb(ARRAY({}))", self.select({"element": element.boxed}))
        return Fragment(listed, Type.LIST, element.type)

    # Clauses

    def run(self, query: s.Query, *, as_set: bool = False, imports: Mapping[str, Term] | None = None) -> None:
        """A whole query, whose columns become the variables. A leading WITH can take from `imports`."""
        if len(query.parts) == 1:
            clauses = query.parts[0].clauses
            if imports and isinstance(clauses[0], s.With) and not clauses[0].bare:
                self.variables = dict(imports)
            self.apply_all(clauses, as_set=as_set)
            return
        parts = [Rows(self.context, self.outer, self.anchors) for _ in query.parts]
        for rows, part in zip(parts, query.parts, strict=True):
            rows.run(s.Query((part,)), as_set=as_set or not query.union_all, imports=imports)
            if not isinstance(part.clauses[-1], s.Return):
                rows.variables = {}
        self._union(parts)
        if not query.union_all and self.variables:
            self.order = RowOrder((OrderKey.position(raw("row_number() OVER ()")),))
            self.wrap()
            project(
                self,
                s.Projection(tuple(map(_item, map(s.Variable, self.variables))), distinct=True),
                last=True,
            )

    def apply_all(self, clauses: Sequence[s.Clause], *, as_set: bool = False) -> None:
        for at, clause in enumerate(clauses):
            self.apply(clause, Lookahead(clauses[at + 1 :], as_set))

    def apply(self, clause: s.Clause, lookahead: Lookahead | None = None) -> None:
        try:
            self._apply(s.exhaustive(clause), lookahead or Lookahead())
        except StatementError as error:
            error.span = error.span or clause.span
            raise
        if not isinstance(clause, s.Match | s.Return) and self.context.is_volatile(clause):
            self._keep_draws()

    def _apply(self, clause: s.AnyClause, lookahead: Lookahead) -> None:
        match clause:
            case s.Match():
                self.match(clause, lookahead)
            case s.Unwind(source, variable):
                self._unwind(source, variable.name, lookahead)
            case s.With(projection, where):
                project(self, projection, where, last=False)
            case s.Return(projection):
                project(self, projection, last=True)
            case s.CallProcedure(optional=True):
                inner = Rows(self.context, self.visible, Scope.of(self).per_row().anchors)
                inner._call_procedure(clause)
                self._join(inner, optional=True)
            case s.CallProcedure():
                self._call_procedure(clause)
            case s.CallSubquery(query) if isinstance(query.parts[0].clauses[-1], s.Finish):
                pass  # It gives nothing and changes nothing, and each row goes on once.
            case s.CallSubquery():
                self._call_subquery(clause)
            case s.Finish():
                self.variables = {name: self.variables[name] for name in self.kept}
            case s.Create() | s.Merge() | s.Set() | s.Remove() | s.Delete() | s.Foreach() | s.LoadCsv():
                raise Unsupported("Only a statement that just reads becomes one SQL statement.")
            case _:
                assert_never(clause)

    def _keep_draws(self) -> None:
        """Each row draws its random values once, however many rows later clauses make of it."""
        self.query.fence()
        self.wrap()

    def match(self, owner: Matched, lookahead: Lookahead) -> None:
        graph = self.context.graph_of(owner, self.visible)
        conditions = [*graph.conditions, *(each for edge in graph.edges for each in edge.step_conditions)]
        volatile = [each for each in conditions if self.context.is_volatile(each.expression)]
        # In `{id: toInteger(rand() * 9)}`, each row draws one value and looks for that.
        drawn = {
            id(value): (f"\0draw{at}", value)
            for at, value in enumerate(_sought_draws(volatile, self.visible))
        }
        if drawn:
            self.variables |= {name: self.value(value) for name, value in drawn.values()}
            self._keep_draws()
            owner = s.transform(
                owner, lambda part: s.Variable(drawn[id(part)][0]) if id(part) in drawn else None
            )
            graph = self.context.graph_of(owner, self.visible)
        if graph.optional:
            inner = Rows(self.context, self.visible, Scope.of(self).per_row().anchors)
            match(inner, graph, lookahead)
            self._join(inner, optional=True)
        else:
            match(self, graph, lookahead)
        for name, _ in drawn.values():
            del self.variables[name]
        if volatile:
            self._keep_draws()

    def _join(self, inner: Rows, *, optional: bool) -> None:
        """Extend each row by the rows of a subquery."""
        carry = self.query.nest(inner.query, self.context.alias("sub"), lateral=True, optional=optional)
        self.variables |= {
            name: lifted(term, carry, optional=optional) for name, term in inner.variables.items()
        }
        self.order = self.order.then(inner.order.lifted(carry))

    def _unwind(self, source: s.Expression, name: str, lookahead: Lookahead) -> None:
        scope, alias = Scope.of(self).per_row(), self.context.alias(name, f"unwind {quote_name(name)}")
        elements, element = scope.elements(scope.term(source), alias, lenient=True)
        is_lone_range = elements.items.series is not None and self.order == RowOrder()
        if is_lone_range and lookahead.joins_in_order() and not _is_huge_range(source):
            elements = numbered_range(elements)
        self.query.sources.append(FromItem(alias, raw("LATERAL {}", elements.source)))
        self.order = self.order.then(RowOrder((OrderKey.position(elements.position),)))
        self.order = replace(self.order, presorted=is_lone_range)  # so that a LIMIT ends it early
        self.variables[name] = (
            joined(self.context, self.query, element, name) if isinstance(element, Entity) else element
        )

    def _call_subquery(self, call: s.CallSubquery) -> None:
        visible = self.visible
        imported = (
            visible if call.import_all else {each.name: visible[each.name] for each in call.imports or ()}
        )
        inner = Rows(self.context, imported, Scope.of(self).per_row().anchors)
        inner.run(call.query, imports=visible if call.imports is None and not call.import_all else None)
        inner.query.order_by = inner.order.output_items()
        if any(isinstance(term, Fragment) and not term.stored for term in inner.variables.values()):
            inner.query.fence()  # so that each value is computed once
        self._join(inner, optional=call.optional)

    def _call_procedure(self, call: s.CallProcedure) -> None:
        procedure = (self.context.procedures or standard_procedures()).get(call.name.lower())
        if procedure is None:
            raise Unsupported(
                f"{call.name} can't be called inside an expression.", call.name_span, kind="ProcedureNotFound"
            )
        signature = procedure.signature
        written = arguments_of(call, signature)
        scope = Scope.of(self).per_row()
        arguments = {name: scope.value(each) for name, each in written.items()}
        if not signature.outputs:
            return
        alias = self.context.alias("call", f"CALL {signature.name}")
        names = {output.name: f"c{at + 1}" for at, output in enumerate(signature.outputs)}
        body = procedure.body(Call(self.context, signature, written, arguments))
        numbered = raw("SELECT *, row_number() OVER () FROM ({}) yielded", body)
        self.query.sources.append(
            FromItem(alias, raw("LATERAL ({}) {}({}, n)", numbered, alias, commas(names.values())))
        )
        self.order = self.order.then(RowOrder((OrderKey.position(Column(alias, "n")),)))
        types = {output.name: declared_type(output.type) for output in signature.outputs}
        for item in call.yields or [s.YieldItem(name, s.Variable(name)) for name in names]:
            column, type_ = Column(alias, names[item.column]), types[item.column]
            self.variables[item.variable.name] = (
                self.entity(type_, column) if type_ in ENTITIES else unboxed(column, type_)
            )
        if call.where is not None:
            self.query.conditions.append(self.condition(call.where))

    def _union(self, parts: Sequence[Rows]) -> None:
        alias = self.context.alias("branch")
        branches = [part.query for part in parts]
        self.query.add_query(union_all(branches, correlated=self.anchors is not None), alias)
        for part in parts:
            part.query.order_by = part.order.output_items()
        for at, name in enumerate(parts[0].variables):
            terms, column = [part.variables[name] for part in parts], f"u{at + 1}"
            entities = [term for term in terms if isinstance(term, Entity)]
            if len(entities) == len(terms) and len({entity.type for entity in entities}) == 1:
                arms = [entity.id for entity in entities]
                names = entities[0].names if len({entity.names for entity in entities}) == 1 else ()
                self.variables[name] = self.entity(entities[0].type, Column(alias, column), names)
            else:
                values = unify([as_value(self.context, term) for term in terms])
                arms = [value.sql for value in values]
                self.variables[name] = values[0].at(Column(alias, column))
            for part, arm in zip(parts, arms, strict=True):
                part.query.columns[column] = arm
        self.order = RowOrder(
            ties=tuple(OrderKey.of(Column(alias, column)) for column in parts[0].query.columns)
        )

    # Ending

    def ordinal(self) -> Sql:
        return self.order.rank()

    def store(self) -> tuple[dict[str, Sql], dict[str, Slot]]:
        """Every variable as one column: the SQL of the columns, and the slots for `over`."""
        columns, slots = {}, {}
        for at, (name, term) in enumerate(self.variables.items()):
            column = f"v{at + 1}"
            if isinstance(term, Entity):
                columns[column] = self.context.ids.to_integer(term.id)
                slots[name] = Slot(
                    column, "node" if term.type is Type.NODE else "relationship", names=term.names
                )
            else:
                value = as_value(self.context, term).when_needed
                columns[column], slots[name] = value.sql, Slot(column, "value", value.at(Raw()))
        return columns, slots

    def select(self, columns: Mapping[str, Part]) -> Sql:
        """Call it last, since compiling an expression may add a join."""
        self.query.columns = dict(columns)
        return self.query

    def output(self) -> Output:
        names = tuple(name for name in self.variables if name not in self.kept)
        values = [as_value(self.context, self.variables[name]) for name in names]
        self.query.order_by = self.order.output_items()
        sql = self.select({f"col{at + 1}": value.sql for at, value in enumerate(values)})
        return Output(sql, names, row_decoder([value.type for value in values]))


def _with_pinned_ids(outer: Mapping[str, Term], used: Collection[str]) -> Mapping[str, Term]:
    """In `NOT (me)--(other)`, the neighbours of `me` can then be hashed once, and not probed for each row."""
    entities = {name: term for name, term in outer.items() if name in used and isinstance(term, Entity)}
    if all(each.pinned_id for each in entities.values()):
        return outer
    pinned = {name: replace(each, id=each.pinned_id()) for name, each in entities.items() if each.pinned_id}
    return {**outer, **pinned}


def _sought_draws(conditions: Sequence[Condition], known: Collection[str]) -> Iterator[s.Expression]:
    """The random values that things about a pattern's new variables are to be equal to."""
    for condition, _, element in conditions:
        if isinstance(condition, s.Binary) and condition.operator == "=":
            for subject, value in permutations((condition.left, condition.right)):
                is_sought = element is not None or variable_names(subject).difference(known)
                if is_sought and has_volatile_call(value) and variable_names(value).issubset(known):
                    yield value


def _is_huge_range(source: s.Expression) -> bool:
    match source:
        case s.FunctionCall("range", (s.Literal(int(first)), s.Literal(int(last)))):
            return last - first > _MOST_STORED
    return False


def _item(expression: s.Expression) -> s.ReturnItem:
    return s.ReturnItem(expression, None, " element")


def _returning(expression: s.Expression) -> s.Return:
    return s.Return(s.Projection((_item(expression),)))
