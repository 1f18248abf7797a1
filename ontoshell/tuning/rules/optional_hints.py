"""The hint that OPTIONAL MATCH clauses multiply each other's counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import is_aggregate, skim
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.findings import Edit, Finding, Fix, Severity
from ontoshell.tuning.estimation.sample import Stage
from ontoshell.tuning.rewrites import Accepts, fresh_name, source

_INFLATED = ("count", "sum", "collect")
_MULTIPLIES = 1.01


@dataclass(slots=True, eq=False)
class _Branch:
    """An OPTIONAL MATCH, with the later ones that continue from what it finds."""

    clauses: list[s.Match]
    bindings: set[Binding]
    multiplies: bool


def multiplied_findings(
    text: str, resolved: Resolved, stages: Sequence[Stage], accepts: Accepts
) -> Iterator[Finding]:
    for query in (node for node in skim(resolved.statement) if isinstance(node, s.SingleQuery)):
        for at, clause in enumerate(query.clauses):
            if isinstance(clause, s.With | s.Return):
                earlier = (each for each in reversed(query.clauses[:at]))
                run = takewhile(lambda each: isinstance(each, s.Match) and each.optional, earlier)
                optionals = [each for each in run if isinstance(each, s.Match)][::-1]
                if len(optionals) > 1:
                    yield from _finding(
                        text, resolved, _branches(resolved, optionals, clause, stages), clause, accepts
                    )


def _branches(
    resolved: Resolved, optionals: list[s.Match], last: s.Clause, stages: Sequence[Stage]
) -> list[_Branch]:
    def rows_before(clause: s.Clause) -> float:
        inside = (each for each in stages if clause.span.start <= each.span.start < clause.span.end)
        return next((each.rows_before for each in inside), 0.0)

    branches: list[_Branch] = []
    for clause, following in zip(optionals, [*optionals[1:], last], strict=True):
        needs = resolved.free_bindings(clause)
        own = _Branch(
            [clause],
            resolved.bindings_in(clause) - needs,
            rows_before(following) > rows_before(clause) * _MULTIPLIES > 0,
        )
        for other in [each for each in branches if each.bindings & needs]:
            branches.remove(other)
            own = _Branch(
                other.clauses + own.clauses, other.bindings | own.bindings, other.multiplies or own.multiplies
            )
        branches.append(own)
    return branches


def _finding(
    text: str, resolved: Resolved, branches: list[_Branch], clause: s.With | s.Return, accepts: Accepts
) -> Iterator[Finding]:
    def owners(node: s.Node) -> list[_Branch]:
        return [each for each in branches if each.bindings & resolved.free_bindings(node)]

    nodes = s.walk(clause.projection, lambda node: not isinstance(node, s.SubqueryExpression))
    aggregates = [node for node in nodes if is_aggregate(node)]
    inflated: list[tuple[s.FunctionCall, _Branch]] = []
    for call in aggregates:
        if (
            isinstance(call, s.FunctionCall)
            and call.name in _INFLATED
            and not call.distinct
            and len(owners(call)) == 1
        ):
            others = (each for each in branches if each.multiplies and each not in owners(call))
            # A branch that gives a grouping key splits the groups, and so repeats nothing within one.
            keys = {
                b
                for key in clause.projection.items
                if not any(map(is_aggregate, skim(key)))
                for b in owners(key)
            }
            inflated += [(call, each) for each in others if each not in keys and not clause.projection.star][
                :1
            ]
    if not inflated:
        return
    call, other = inflated[0]
    patterns = ", ".join(source(text, each) for each in other.clauses[0].patterns)
    message = (
        f"{source(text, call)} is too large: each of its rows is repeated for every match of {patterns}. "
        "Aggregate after each OPTIONAL MATCH."
    )
    fixes = [_one_at_a_time(text, resolved, branches, clause, aggregates)]
    if all(each.name != "sum" for each, _ in inflated):
        edits = tuple(replacing(text, each, replace(each, distinct=True)) for each, _ in inflated)
        fixes.append(Fix("Add DISTINCT, which also drops values that really repeat", edits))
    fix = next((each for each in fixes if each and accepts(each)), None)
    yield Finding("multiplied-counts", Severity.HINT, message, call.span, fix)


def _one_at_a_time(
    text: str,
    resolved: Resolved,
    branches: list[_Branch],
    clause: s.With | s.Return,
    aggregates: list[s.Node],
) -> Fix | None:
    """A WITH after each branch counts or sums it, and the projection adds those up."""
    clauses = [each for branch in branches for each in branch.clauses]
    inner = {binding for branch in branches for binding in branch.bindings}
    outside = s.walk(clause.projection, lambda node: not is_aggregate(node))
    if clauses != sorted(clauses, key=lambda each: each.span) or any(
        resolved.binding_of(each) in inner for each in outside
    ):
        return None
    calls = [
        each
        for each in aggregates
        if isinstance(each, s.FunctionCall) and each.name in ("count", "sum") and not each.distinct
    ]
    needs = {id(each): [b for b in branches if b.bindings & resolved.free_bindings(each)] for each in calls}
    carried = [name for name in resolved.scope_before(clauses[0]) if name not in s.CSV_PLACE]
    if len(calls) < len(aggregates) or any(len(each) != 1 for each in needs.values()) or not carried:
        return None
    names: dict[s.FunctionCall, str] = {}
    edits: list[Edit] = []
    for branch in branches:
        items = [s.ReturnItem(s.Variable(name), None, name) for name in (*carried, *names.values())]
        own = [each for each in dict.fromkeys(calls) if needs[id(each)] == [branch]]
        for call in own:
            subject = min(binding.name for binding in resolved.free_bindings(call) & branch.bindings)
            names[call] = fresh_name(resolved, f"{subject}_{call.name}", names.values())
            items.append(s.ReturnItem(call, s.Variable(names[call]), ""))
        last = branch.clauses[-1]
        edits.append(replacing(text, last, last, s.With(s.Projection(tuple(items), distinct=not own))))
    edits += [replacing(text, each, s.FunctionCall("sum", (s.Variable(names[each]),))) for each in calls]
    return Fix("Aggregate after each OPTIONAL MATCH", tuple(edits))
