"""Inlining procedures' bodies, so that limits, undo and estimates see ordinary clauses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from operator import is_
from typing import TypeVar

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.procedures.arguments import arguments_of
from ontoshell.cypher.procedures.bodies import BODIES
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.findings import Span

_N = TypeVar("_N", bound=s.Node)


def expanded(query: s.Query) -> s.Query:
    """For a query that has no faults. It is the same object if it calls no procedure that has a body."""
    return _Expander().query(query, outermost=True)


class _Expander:
    def __init__(self) -> None:
        self._numbers = count(1)

    def query(self, query: s.Query, *, outermost: bool = False) -> s.Query:
        alone = outermost and len(query.parts) == 1 and len(query.parts[0].clauses) == 1

        def rewrite(node: s.Node) -> s.Node | None:
            if not isinstance(node, s.SingleQuery):
                return None
            clauses = tuple(self._clauses(node.clauses, alone=alone))
            is_same = len(clauses) == len(node.clauses) and all(map(is_, clauses, node.clauses))
            return node if is_same else replace(node, clauses=clauses)

        return s.transform(query, rewrite)

    def _clauses(self, clauses: Sequence[s.Clause], *, alone: bool) -> Iterator[s.Clause]:
        for at, clause in enumerate(clauses):
            if isinstance(clause, s.CallSubquery) and (query := self.query(clause.query)) is not clause.query:
                yield replace(clause, query=query)
            elif isinstance(clause, s.CallProcedure) and clause.name.lower() in BODIES:
                inlined = self._inlined(clause, alone=alone)
                if at == 0 and isinstance(inlined[0], s.With):  # It would import a subquery's variables.
                    inlined[0] = replace(inlined[0], bare=True)
                yield from inlined
                if at == len(clauses) - 1 and not isinstance(inlined[-1], (*facts.UPDATES, s.Return)):
                    yield s.Finish(span=clause.span)
            else:
                yield clause

    def _inlined(self, call: s.CallProcedure, *, alone: bool) -> list[s.Clause]:
        signature, number = vocabulary().procedures[call.name.lower()], next(self._numbers)
        computed: list[s.ReturnItem] = []

        def once(argument: s.Expression) -> s.Expression:
            """Lists and maps keep their shape, so that a body can read its options."""
            match argument:
                case s.Literal() | s.Parameter() | s.Variable():
                    return argument
                case s.ListLiteral(items):
                    return replace(argument, items=tuple(map(once, items)))
                case s.MapLiteral(entries):
                    return replace(
                        argument, entries=tuple(replace(each, value=once(each.value)) for each in entries)
                    )
            variable = s.Variable(facts.local_name(f"{len(computed)}", number), span=argument.span)
            computed.append(_item(argument, variable))
            return replace(variable)

        arguments = {name: once(each) for name, each in arguments_of(call, signature).items()}
        body = BODIES[call.name.lower()]
        text = body if isinstance(body, str) else body(arguments)
        clauses = _instantiated(text, arguments, number, call.span)
        outputs: dict[str, s.Expression] = {}
        if signature.outputs:
            last = clauses.pop()
            assert isinstance(last, s.Return)
            items = zip(signature.outputs, last.projection.items, strict=True)
            outputs = {output.name: item.expression for output, item in items}
        first = [_adding(computed, call.span)] if computed else []
        return [*first, *clauses, *_yielding(call, signature, outputs, alone=alone)]


def _instantiated(
    text: str, arguments: Mapping[str, s.Expression], number: int, span: Span
) -> list[s.Clause]:
    """A body with its arguments in place, its variables under names of their own, and the call's span."""

    def rewrite(node: s.Node) -> s.Node:
        match node:
            case s.Parameter(name):
                return rebuilt(arguments[name], lambda part: part)
            case s.Variable(name):
                return s.Variable(facts.local_name(name, number), span=span)
        return replace(node, span=span)

    query = parse(text)
    assert isinstance(query, s.Query)
    return list(rebuilt(query.parts[0], rewrite).clauses)


def rebuilt(root: _N, rewrite: Callable[[s.Node], s.Node]) -> _N:
    """A copy that shares no node, as the resolver knows nodes by identity. Children are rewritten first."""

    def copy(node: s.Node) -> s.Node:
        return rewrite(replace(s.transform(node, lambda part: None if part is node else copy(part))))

    return s.transform(root, copy)


def _yielding(
    call: s.CallProcedure, signature: Signature, outputs: Mapping[str, s.Expression], *, alone: bool
) -> Iterator[s.Clause]:
    every = [s.YieldItem(each.name, s.Variable(each.name)) for each in signature.outputs if alone]
    yields = call.yields or every
    if yields:
        items = [_item(rebuilt(outputs[each.column], lambda part: part), each.variable) for each in yields]
        yield replace(_adding(items, call.span), where=call.where)
    if yields and alone:
        columns = (s.ReturnItem(replace(each.variable), None, each.variable.name) for each in yields)
        yield s.Return(s.Projection(tuple(columns)), span=call.span)


def _item(expression: s.Expression, variable: s.Variable) -> s.ReturnItem:
    return s.ReturnItem(expression, variable, variable.name, span=expression.span)


def _adding(items: Sequence[s.ReturnItem], span: Span) -> s.With:
    return s.With(s.Projection(tuple(items), star=True, span=span), span=span)
