"""Inlining procedures' bodies, so that limits, undo and estimates see ordinary clauses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from operator import is_

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.procedures.arguments import arguments_of
from ontoshell.cypher.procedures.bodies import BODIES
from ontoshell.cypher.procedures.iterating import ITERATE, iteration
from ontoshell.cypher.procedures.trees import copied, item, rebuilt, with_dynamic_map
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span


def expanded(query: s.Query) -> s.Query:
    """For a query that has no faults. It is the same object if it calls no procedure that has a body."""
    match query.parts:
        case [s.SingleQuery([s.CallProcedure() as call])] if _has_body(call) or facts.loads_json(call):
            outputs = _signature(call).outputs
            yields = call.yields or tuple(s.YieldItem(each.name, s.Variable(each.name)) for each in outputs)
            if yields:
                returned = _returning([each.variable for each in yields], call.span)
                clauses = (replace(call, yields=yields, yield_star=False), returned)
                query = replace(query, parts=(s.SingleQuery(clauses),))
    return _Expander(query).query(query)


def _has_body(call: s.CallProcedure) -> bool:
    return call.name.lower() in BODIES or call.name.lower() == ITERATE


def _signature(call: s.CallProcedure) -> Signature:
    return vocabulary().procedures[call.name.lower()]


class _Expander:
    def __init__(self, statement: s.Query) -> None:
        self._first = statement.parts[0].clauses[0]
        self._numbers = count(1)

    def query(self, query: s.Query) -> s.Query:
        def rewrite(node: s.Node) -> s.Node | None:
            if not isinstance(node, s.SingleQuery):
                return None
            clauses = tuple(self._clauses(node.clauses))
            is_same = len(clauses) == len(node.clauses) and all(map(is_, clauses, node.clauses))
            return node if is_same else replace(node, clauses=clauses)

        return s.transform(query, rewrite)

    def _clauses(self, clauses: Sequence[s.Clause]) -> Iterator[s.Clause]:
        for at, clause in enumerate(clauses):
            if isinstance(clause, s.CallSubquery) and (query := self.query(clause.query)) is not clause.query:
                yield replace(clause, query=query)
            elif isinstance(clause, s.CallProcedure) and _has_body(clause) and _is_well_formed(clause):
                try:
                    inlined = self._inlined(clause)
                except StatementError as error:
                    error.span = error.span or clause.span
                    raise
                if at == 0 and isinstance(inlined[0], s.With):  # It would import a subquery's variables.
                    inlined[0] = replace(inlined[0], bare=True)
                yield from inlined
                if at == len(clauses) - 1 and not isinstance(inlined[-1], facts.UPDATES):
                    yield s.Finish(span=clause.span)
            else:
                yield clause

    def _inlined(self, call: s.CallProcedure) -> list[s.Clause]:
        signature, number, span = _signature(call), next(self._numbers), call.span
        iterates = call.name.lower() == ITERATE
        computed: list[s.ReturnItem] = []

        def once(argument: s.Expression) -> s.Expression:
            """Lists and maps keep their shape, so that a body can read its options."""
            match argument:
                case s.Variable() if not iterates:  # whose statements may use the same name
                    return argument
                case _ if _is_constant(argument):
                    return argument
                case s.ListLiteral(items):
                    return replace(argument, items=tuple(map(once, items)))
                case s.MapLiteral(entries):
                    return replace(
                        argument, entries=tuple(replace(each, value=once(each.value)) for each in entries)
                    )
            variable = s.Variable(facts.local_name(f"argument{len(computed)}", number), span=argument.span)
            computed.append(item(argument, variable))
            return replace(variable)

        arguments = {name: once(each) for name, each in arguments_of(call, signature).items()}
        if iterates:
            summary = s.Variable(facts.local_name("summary", number), span=span)
            clauses = iteration(arguments, summary, span, self.query)
            outputs: Sequence[s.Expression] = [s.Property(summary, each.name) for each in signature.outputs]
        else:
            body = BODIES[call.name.lower()]
            clauses = _instantiated(
                body if isinstance(body, str) else body(arguments), arguments, number, span
            )
            last = clauses.pop() if signature.outputs else None
            outputs = (
                [each.expression for each in last.projection.items] if isinstance(last, s.Return) else []
            )
        by_name = dict(zip((each.name for each in signature.outputs), outputs, strict=True))
        if call.yields:
            items = [item(copied(by_name[each.column]), each.variable) for each in call.yields]
            clauses.append(replace(_adding(items, span), where=call.where))
        if call.optional or (iterates and call is not self._first):
            used = set().union(*map(facts.variable_names, arguments.values()))
            clauses = [_as_subquery(call, clauses, sorted(used) if iterates else None)]
        return [_adding(computed, span), *clauses] if computed else clauses


def _is_well_formed(call: s.CallProcedure) -> bool:
    """One inside the text of another call has not been checked yet. It is left for the resolver to report."""
    signature = _signature(call)
    names = {each.name for each in signature.outputs}
    is_called_well = call.arguments is None or signature.takes(len(call.arguments))
    return is_called_well and all(each.column in names for each in call.yields or ())


def _is_constant(argument: s.Expression) -> bool:
    if isinstance(argument, s.Binary) and argument.operator in ("+", "||"):
        return _is_constant(argument.left) and _is_constant(argument.right)
    return isinstance(argument, s.Literal | s.Parameter)


def _instantiated(
    text: str, arguments: Mapping[str, s.Expression], number: int, span: Span
) -> list[s.Clause]:
    """A body with its arguments in place, its variables under names of their own, and the call's span."""

    def rewrite(node: s.Node) -> s.Node:
        match node:
            case s.Parameter(name):
                return copied(arguments[name])
            case s.Variable(name):
                return s.Variable(facts.local_name(name, number), span=span)
            case s.NodePattern():
                node = replace(with_dynamic_map(node), labels=_spelled_out(node.labels))
            case s.RelationshipPattern():
                node = replace(with_dynamic_map(node), types=_spelled_out(node.types))
        return replace(node, span=span)

    query = parse(text)
    assert isinstance(query, s.Query)
    return list(rebuilt(query.parts[0], rewrite).clauses)


def _spelled_out(terms: tuple[s.LabelTerm, ...]) -> tuple[s.LabelTerm, ...]:
    """Constant folding, which lets estimates and hints know the labels."""
    match terms:
        case [s.DynamicLabel(expression)] if facts.is_written_out(expression):
            value = facts.written_value(expression)
            names = value if isinstance(value, list) else [value]
            if all(isinstance(name, str) and name for name in names):
                return tuple(s.Name(str(name), span=expression.span) for name in dict.fromkeys(names))
    return terms


def _as_subquery(call: s.CallProcedure, clauses: list[s.Clause], imports: Sequence[str] | None) -> s.Clause:
    """With no list of `imports`, it sees every variable."""
    yielded = [each.variable for each in call.yields or ()]
    last = _returning(yielded, call.span) if yielded else s.Finish(span=call.span)
    query = s.Query((s.SingleQuery((*clauses, last)),))
    variables = tuple(s.Variable(name, span=call.span) for name in imports or ())
    return s.CallSubquery(query, variables, imports is None, call.optional, span=call.span)


def _returning(variables: Sequence[s.Variable], span: Span) -> s.Return:
    columns = tuple(s.ReturnItem(replace(each), None, each.name) for each in variables)
    return s.Return(s.Projection(columns), span=span)


def _adding(items: Sequence[s.ReturnItem], span: Span) -> s.With:
    return s.With(s.Projection(tuple(items), star=True, span=span), span=span)
