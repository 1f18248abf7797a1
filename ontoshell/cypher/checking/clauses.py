"""Queries: which clause may follow which, and what each adds to the scope."""

from collections.abc import Callable, Mapping

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher import types as t
from ontoshell.cypher.checking.expressions import Context, fail
from ontoshell.cypher.checking.patterns import declare
from ontoshell.cypher.checking.projections import ProjectionChecker
from ontoshell.cypher.checking.scopes import Analysis, Scope
from ontoshell.cypher.spelling import suggestion
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.errors import Unsupported

_COMPOSITION = "InvalidClauseComposition"
_Columns = dict[str, Type]


class QueryChecker(ProjectionChecker):
    def __init__(
        self, analysis: Analysis, procedures: Mapping[str, Signature] | None, *, foreign: bool
    ) -> None:
        super().__init__(analysis, foreign=foreign)
        self._procedures = procedures

    def statement(self, query: s.Query) -> _Columns:
        match query.parts:
            case [s.SingleQuery([s.CallProcedure() as call])]:
                self.analysis.scopes[id(call)] = Scope(), 0
                return self._procedure(call, Scope(), standalone=True)
        return self._query(query, lambda _: Scope())

    def subquery_columns(self, expression: s.SubqueryExpression, scope: Scope) -> _Columns:
        if facts.is_write(expression.query):
            fail(f"{expression.kind} {{ … }} can only read.", expression.span, _COMPOSITION)
        return self._query(expression.query, lambda _: Scope(scope), open_ended=True)

    def _query(
        self,
        query: s.Query,
        opening: Callable[[s.SingleQuery], Scope],
        *,
        open_ended: bool = False,
        needs_names: bool = False,
    ) -> _Columns:
        columns: _Columns | None = None
        for part in query.parts:
            found = self._single_query(part, opening(part), open_ended, needs_names)
            if columns is not None and list(found) != list(columns):
                these, those = (", ".join(map(quote_name, names)) or "nothing" for names in (found, columns))
                message = f"A UNION needs the same columns in the same order, not {those} and {these}."
                fail(message, part.clauses[-1].span, "DifferentColumnsInUnion")
            columns = {name: t.join([kind, (columns or found)[name]]) for name, kind in found.items()}
        return columns or {}

    def _single_query(
        self, part: s.SingleQuery, scope: Scope, open_ended: bool, needs_names: bool
    ) -> _Columns:
        last = part.clauses[-1]
        for clause in part.clauses:
            self.analysis.scopes[id(clause)] = scope, len(scope.own)
            if isinstance(clause, s.With):
                scope = Scope(scope.outer, self.project(clause, scope, needs_names=True))
            elif isinstance(clause, s.Return):
                if clause is not last:
                    message = "RETURN ends a query. Use WITH to go on, or ';' to start another statement."
                    fail(message, clause.span, _COMPOSITION)
                columns = self.project(clause, scope, needs_names=needs_names)
                if not columns and not open_ended:
                    fail("RETURN * has no variable to return.", clause.span, "NoVariablesInScope")
                return columns
            else:
                self._clause(clause, scope)
        if not open_ended and not _can_end(last):
            message = (
                f"A query can't end with {facts.clause_name(last)}. Add a RETURN, or a clause that writes."
            )
            fail(message, last.span, _COMPOSITION)
        return {}

    def _clause(self, clause: s.Clause, scope: Scope) -> None:
        context = Context(scope)
        match clause:
            case s.Create(patterns):
                for pattern in patterns:
                    self.create_pattern(pattern, scope, "CREATE")
            case s.Match(patterns, where):
                self.match_patterns(patterns, scope)
                self.condition(where, context)
            case s.Unwind(source, variable):
                declare(variable, self.check(source, context).element, scope)
            case s.Merge(pattern, on_create, on_match):
                self.create_pattern(pattern, scope, "MERGE")
                for action in on_create + on_match:
                    self._change(action, context)
            case s.Set() | s.Remove():
                for item in clause.items:
                    self._change(item, context)
            case s.Delete(targets):
                for target in targets:
                    if isinstance(target, s.HasLabels):
                        fail(
                            "DELETE takes whole elements. For a label, use REMOVE.",
                            target.span,
                            "InvalidDelete",
                        )
                    self.expect(target, context, "DELETE", "NODE", "RELATIONSHIP", "PATH")
            case s.Foreach():
                self._foreach(clause, context)
            case s.LoadCsv(source, variable, headers):
                self.expect(source, context, "LOAD CSV", "STRING")
                declare(variable, t.MAP if headers else t.list_of(t.STRING), scope)
                scope.own[s.LINE_NUMBER] = t.INTEGER
            case s.CallProcedure():
                self._procedure(clause, scope, standalone=False)
            case s.CallSubquery():
                self._subquery(clause, scope)

    def _change(self, item: s.SetItem | s.RemoveProperty | s.RemoveLabels, context: Context) -> None:
        if isinstance(item, s.SetLabels | s.RemoveLabels):
            self.expect(item.variable, context, "Changing a label", "NODE")
            return
        element = item.variable if isinstance(item, s.SetProperties) else item.target.subject
        self.expect(element, context, "Changing a property", "NODE", "RELATIONSHIP")
        if isinstance(item, s.SetProperties):
            self.expect(item.value, context, "Setting all properties", "MAP", "NODE", "RELATIONSHIP")
        elif isinstance(item, s.SetProperty):
            self.check(item.value, context)

    def _foreach(self, loop: s.Foreach, context: Context) -> None:
        item = self.expect(loop.source, context, "FOREACH", "LIST").element
        scope = Scope(context.scope, {loop.variable.name: item})
        for clause in loop.clauses:
            if not isinstance(clause, facts.UPDATES):
                message = f"FOREACH can only write, so it can't hold {facts.clause_name(clause)}. Use UNWIND."
                fail(message, clause.span, _COMPOSITION)
            self.analysis.scopes[id(clause)] = scope, len(scope.own)
            self._clause(clause, scope)

    def _subquery(self, call: s.CallSubquery, scope: Scope) -> None:
        imported = Scope(
            own={variable.name: self.variable(variable, scope) for variable in call.imports or ()}
        )

        def opening(part: s.SingleQuery) -> Scope:
            if call.imports is not None:
                return Scope(scope if call.import_all else imported)
            if not isinstance(first := part.clauses[0], s.With):
                return Scope()
            names = scope.visible() if first.projection.star else facts.variable_names(first)
            return Scope(own={name: kind for name in names if (kind := scope.find(name))})

        self.dropped.update(scope.own)
        for name, kind in self._query(call.query, opening, needs_names=True).items():
            variable = s.Variable(name, span=call.query.parts[-1].clauses[-1].span)
            declare(variable, kind, scope, "The subquery must return it under another name, or not at all.")

    def _procedure(self, call: s.CallProcedure, scope: Scope, *, standalone: bool) -> _Columns:
        context = Context(scope)
        signature = self._signature(call)
        if call.yield_star and not standalone:
            fail(
                "YIELD * is only for a CALL that stands alone. Name the columns.",
                call.span,
                "UnexpectedSyntax",
            )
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
                fail(message, call.name_span, "InvalidArgumentPassingMode")
        for item in call.yields or ():
            if item.column not in outputs:
                message = (
                    f"{call.name} yields {', '.join(outputs) or 'nothing'}, and no {quote_name(item.column)}."
                )
                fail(message, item.span, "UndefinedVariable")
            declare(item.variable, outputs[item.column], scope)
        self.condition(call.where, context)
        return scope.own if call.yields else outputs

    def _signature(self, call: s.CallProcedure) -> Signature | None:
        """Another engine's procedures are its own affair, even where they share a name with ours."""
        if self.foreign:
            return None
        known = vocabulary().procedures if self._procedures is None else self._procedures
        if signature := known.get(call.name.lower()):
            return signature
        names = [signature.name for signature in known.values()]
        remedy = suggestion(call.name, names) or f" There are {', '.join(names) or 'none'}."
        message = f"The procedure {call.name} is not supported.{remedy}"
        raise Unsupported(message, call.name_span, kind="ProcedureNotFound")


def _can_end(clause: s.Clause) -> bool:
    if isinstance(clause, s.CallSubquery):
        return not isinstance(clause.query.parts[0].clauses[-1], s.Return)
    return isinstance(clause, facts.UPDATES) or (isinstance(clause, s.CallProcedure) and not clause.yields)
