"""Queries: which clause may follow which, and what each adds to the scope."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import assert_never

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher import types as t
from ontoshell.cypher.bindings import Binding, Scope
from ontoshell.cypher.checking.expressions import Context
from ontoshell.cypher.checking.projections import ProjectionChecker
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.errors import Unsupported
from ontoshell.model.spelling import suggestion

_COMPOSITION = "InvalidClauseComposition"
_Columns = dict[str, Binding]


class QueryChecker(ProjectionChecker):
    def __init__(
        self, resolved: Resolved, procedures: Mapping[str, Signature] | None, *, foreign: bool
    ) -> None:
        super().__init__(resolved, foreign=foreign)
        self._procedures = procedures

    def statement(self, query: s.Query) -> _Columns:
        match query.parts:
            case [s.SingleQuery([s.CallProcedure() as call])]:
                scope = Scope()
                before = scope.snapshot()
                self._procedure(call, scope, standalone=True)
                self.resolved.scopes[id(call)] = before, scope.snapshot()
                self.resolved.outputs[id(query)] = scope.own
                return scope.own
        return self._query(query, lambda _: Scope())

    def subquery_columns(self, expression: s.SubqueryExpression, scope: Scope) -> _Columns:
        if facts.is_write(expression.query):
            self.fault(f"{expression.kind} {{ … }} can only read.", expression.span, _COMPOSITION)
        return self._query(expression.query, lambda _: Scope(scope), open_ended=True)

    def _query(
        self,
        query: s.Query,
        opening: Callable[[s.SingleQuery], Scope],
        *,
        open_ended: bool = False,
        needs_names: bool = False,
    ) -> _Columns:
        branches: list[_Columns] = []
        for part in query.parts:
            with self.tentatively():
                branches.append(self._single_query(part, opening(part), open_ended, needs_names))
            if list(branches[-1]) != list(branches[0]):
                those, these = (", ".join(map(quote_name, branches[at])) or "nothing" for at in (0, -1))
                message = f"A UNION needs the same columns in the same order, not {those} and {these}."
                self.fault(message, part.clauses[-1].span, "DifferentColumnsInUnion")
        columns = branches[0]
        if len(branches) > 1:
            columns = {
                name: self._united(query, [each[name] for each in branches if name in each])
                for name in columns
            }
        self.resolved.outputs[id(query)] = columns
        return columns

    def _united(self, query: s.Query, sources: list[Binding]) -> Binding:
        kind, known = t.join(each.type for each in sources), [self.labels(each) for each in sources]
        if kind == t.NODE:
            labels = tuple(label for label in known[0] if all(label in each for each in known))
        else:
            is_known = kind == t.RELATIONSHIP and all(known)
            labels = tuple(dict.fromkeys(name for each in known for name in each)) if is_known else ()
        nullable = any(each.nullable for each in sources)
        return Binding(sources[0].name, kind, query, nullable, labels, tuple(sources))

    def _single_query(
        self, part: s.SingleQuery, scope: Scope, open_ended: bool, needs_names: bool
    ) -> _Columns:
        last = part.clauses[-1]
        for clause in part.clauses:
            if isinstance(clause, s.Return | s.Finish) and clause is not last:
                name = facts.clause_name(clause)
                message = f"{name} ends a query. Use WITH to go on, or ';' to start another statement."
                self.fault(message, clause.span, _COMPOSITION)
            scope = self._clause(s.exhaustive(clause), scope, needs_names=needs_names)
        if isinstance(last, s.Return):
            if not scope.own and not open_ended:
                self.fault("RETURN * has no variable to return.", last.span, "NoVariablesInScope")
            return scope.own
        if not open_ended and not _can_end(last):
            message = (
                f"A query can't end with {facts.clause_name(last)}. Add a RETURN, or a clause that writes."
            )
            self.fault(message, last.span, _COMPOSITION)
        return {}

    def _clause(self, clause: s.AnyClause, scope: Scope, *, needs_names: bool = False) -> Scope:
        """Gives the scope after it."""
        before, context = scope.snapshot(), Context(scope)
        match clause:
            case s.Create(patterns):
                for pattern in patterns:
                    self.create_pattern(pattern, scope, "CREATE")
            case s.Match(patterns, where, optional):
                with self.tentatively() if optional else nullcontext():
                    self.match_patterns(patterns, where, scope, nullable=optional)
            case s.With() | s.Return():
                scope = self.project(clause, scope, needs_names=needs_names or isinstance(clause, s.With))
            case s.Unwind(source, variable):
                self.declare(variable, self.check(source, context).element, clause, scope)
            case s.Merge(pattern, on_create, on_match):
                self.create_pattern(pattern, scope, "MERGE")
                for action in on_create + on_match:
                    with self.tentatively():
                        self._change(action, context)
            case s.Set() | s.Remove():
                for item in clause.items:
                    self._change(item, context)
            case s.Delete(targets):
                for target in targets:
                    if isinstance(target, s.HasLabels):
                        message = "DELETE takes whole elements. For a label, use REMOVE."
                        self.fault(message, target.span, "InvalidDelete")
                    self.expect(target, context, "DELETE", "NODE", "RELATIONSHIP", "PATH")
            case s.Foreach():
                self._foreach(clause, context)
            case s.LoadCsv(source, variable, headers):
                self.expect(source, context, "LOAD CSV", "STRING")
                self.declare(
                    variable, t.MAP if headers else t.list_of(t.STRING), clause, scope, nullable=False
                )
                self.introduce(Binding(s.LINE_NUMBER, t.INTEGER, clause, nullable=False), scope)
                self.introduce(Binding(s.FILE_NAME, t.STRING, clause, nullable=False), scope)
            case s.CallProcedure():
                self._procedure(clause, scope, standalone=False)
            case s.CallSubquery():
                self._subquery(clause, scope)
            case s.Finish():
                scope = Scope(scope.outer)
            case _:
                assert_never(clause)
        self.resolved.scopes[id(clause)] = before, scope.snapshot()
        return scope

    def _change(self, item: s.SetItem | s.RemoveProperty | s.RemoveLabels, context: Context) -> None:
        if isinstance(item, s.SetLabels | s.RemoveLabels):
            self.expect(item.variable, context, "Changing a label", "NODE")
            self.label_terms(item.dynamic, context)
            names = [label.name for label in item.labels]
            if isinstance(item, s.RemoveLabels):
                self.unlearn(None if item.dynamic else names)
            elif binding := self.resolved.binding_of(item.variable):
                self.learn(binding, names)
            return
        element = item.variable if isinstance(item, s.SetProperties) else item.target.subject
        self.expect(element, context, "Changing a property", "NODE", "RELATIONSHIP")
        if isinstance(item, s.SetProperties):
            self.expect(item.value, context, "Setting all properties", "MAP", "NODE", "RELATIONSHIP")
            return
        if isinstance(item.target, s.DynamicProperty):
            self.expect(item.target.computed_key, context, "A property's name", "STRING")
        if isinstance(item, s.SetProperty):
            self.check(item.value, context)

    def _foreach(self, loop: s.Foreach, context: Context) -> None:
        item = self.expect(loop.source, context, "FOREACH", "LIST").element
        scope = Scope(context.scope)
        self.local(loop.variable, item, loop, scope)
        with self.tentatively():
            for clause in loop.clauses:
                if not (isinstance(clause, facts.UPDATES) or facts.is_local(loop.variable.name)):
                    name = facts.clause_name(clause)
                    message = f"FOREACH can only write, so it can't hold {name}. Use UNWIND."
                    self.fault(message, clause.span, _COMPOSITION)
                scope = self._clause(s.exhaustive(clause), scope)

    def _subquery(self, call: s.CallSubquery, scope: Scope) -> None:
        imported = Scope(
            own={each.name: binding for each in call.imports or () if (binding := self.use(each, scope))}
        )

        def opening(part: s.SingleQuery) -> Scope:
            if isinstance(call, s.CallBatches):
                return Scope(
                    imported, {each.name: it for each in call.columns if (it := self.use(each, scope))}
                )
            if call.imports is not None:
                return Scope(scope if call.import_all else imported)
            if not isinstance(first := part.clauses[0], s.With) or first.bare:
                return Scope()
            names = scope.visible() if first.projection.star else sorted(facts.variable_names(first))
            return Scope(own={name: binding for name in names if (binding := scope.find(name))})

        self.dropped.update(scope.own)
        for name, binding in self._query(call.query, opening, needs_names=True).items():
            if scope.find(name):
                remedy = "The subquery must return it under another name, or not at all."
                self.already_bound(name, call.query.parts[-1].clauses[-1].span, remedy)
            else:
                binding.nullable |= call.optional
                self.introduce(binding, scope)
        if batching := call.batching:
            for count in filter(None, (batching.concurrency, batching.rows)):
                self.check(count, Context(scope))
            if batching.status and batching.on_error not in ("CONTINUE", "BREAK"):
                message = "REPORT STATUS needs ON ERROR CONTINUE or ON ERROR BREAK."
                self.fault(message, batching.status.span, _COMPOSITION)
            self.declare(batching.status, t.MAP, call, scope, nullable=False)

    def _procedure(self, call: s.CallProcedure, scope: Scope, *, standalone: bool) -> None:
        context = Context(scope)
        signature = self._signature(call)
        if signature and not standalone and call.name.lower() == facts.MAKES_AN_INDEX:
            self.fault(f"{signature.name} must be a statement of its own.", call.span, _COMPOSITION)
        if call.yield_star and not standalone:
            message = "YIELD * is only for a CALL that stands alone. Name the columns."
            self.fault(message, call.span, "UnexpectedSyntax")
        if signature is None:
            for argument in call.arguments or ():
                self.check(argument, context)
            outputs = {item.column: t.ANY for item in call.yields or ()}
        else:
            outputs = {output.name: t.named(output.type) for output in signature.outputs}
            if call.arguments is not None:
                self.arguments(signature, call.arguments, call.span, context)
            elif not standalone and not signature.takes(0):
                message = f"Inside a query, {signature.name} needs its arguments in parentheses."
                self.fault(message, call.name_span, "InvalidArgumentPassingMode")
        for item in call.yields or ():
            if item.column not in outputs:
                message = (
                    f"{call.name} yields {', '.join(outputs) or 'nothing'}, and no {quote_name(item.column)}."
                )
                self.fault(message, item.span, "UndefinedVariable")
            self.declare(item.variable, outputs.get(item.column, t.ANY), item, scope)
        self.condition(call.where, context)
        for name, kind in outputs.items() if standalone and not call.yields else ():
            self.introduce(Binding(name, kind, call), scope)

    def _signature(self, call: s.CallProcedure) -> Signature | None:
        """Another engine's procedures are its own affair, even where they share a name with ours."""
        if self.foreign:
            return None
        known = vocabulary().procedures if self._procedures is None else self._procedures
        if signature := known.get(call.name.lower()):
            return signature
        names = [signature.name for signature in known.values()]
        # APOC has hundreds more, and one of those is likelier meant than its nearest neighbour here.
        is_apoc = call.name.lower().startswith("apoc.")
        remedy = ("" if is_apoc else suggestion(call.name, names)) or " SHOW PROCEDURES lists those that are."
        message = f"The procedure {call.name} is not supported.{remedy}"
        self.report(Unsupported(message, call.name_span, kind="ProcedureNotFound"))
        return None


def _can_end(clause: s.Clause) -> bool:
    if isinstance(clause, s.CallSubquery):
        return not isinstance(clause.query.parts[0].clauses[-1], s.Return)
    if isinstance(clause, s.CallProcedure):
        return not clause.yields
    return isinstance(clause, (*facts.UPDATES, s.Finish))
