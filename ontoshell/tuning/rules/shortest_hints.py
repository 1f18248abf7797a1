"""The hint that a query lists every path only to keep the shortest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import contains_aggregate, is_aggregate, skim
from ontoshell.cypher.pattern_graph import PatternEdge
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.findings import Finding, Fix, Severity
from ontoshell.tuning.rewrites import Accepts, source

CODE = "use-shortest-path"


def shortest_findings(text: str, resolved: Resolved, accepts: Accepts = lambda _: True) -> Iterator[Finding]:
    for query in (node for node in skim(resolved.statement) if isinstance(node, s.SingleQuery)):
        for clause, following in zip(query.clauses, query.clauses[1:], strict=False):
            if isinstance(clause, s.Match) and isinstance(following, s.With | s.Return):
                edges = resolved.graph_of(clause).edges
                # With other relationships in the clause, the shortest path may need one that they have taken.
                if len(edges) == 1 and _can_be_shortest(edges[0]):
                    yield from _finding(text, resolved, edges[0], following, accepts)


def with_shortest_fixes(findings: Sequence[Finding]) -> list[Finding]:
    """A bound on such a pattern may lose the answer, so its other findings get this fix instead."""
    found = [*findings]
    for hint in (each for each in findings if each.code == CODE and each.span):
        found = [
            _redirected(each, hint)
            for each in found
            if not (each.code == "unbounded-path" and each.span == hint.span)
        ]
    return found


def _redirected(finding: Finding, hint: Finding) -> Finding:
    assert hint.span
    edits = finding.fix.edits if finding.fix else ()
    if finding.code == "exploding-path" and finding.span == hint.span:
        size = finding.message.rpartition(". ")[0]
        return replace(finding, message=f"{size}. Only the shortest is needed.", fix=hint.fix)
    if finding.code == "too-slow" and all(
        hint.span.start <= each.span.start < hint.span.end for each in edits
    ):
        return replace(finding, fix=hint.fix)
    return finding


def _can_be_shortest(edge: PatternEdge) -> bool:
    path, length = edge.path.syntax, edge.syntax.length
    is_plain = len(path.relationships) == 1 and not (path.shortest or path.selector)
    return (
        is_plain
        and bool(length and length.minimum <= 1 and length.maximum != 1)
        and edge.left is not edge.right
    )


def _finding(
    text: str, resolved: Resolved, edge: PatternEdge, clause: s.With | s.Return, accepts: Accepts
) -> Iterator[Finding]:
    projection, own = clause.projection, {edge.binding, edge.path.binding}

    def is_length(expression: s.Expression) -> bool:
        binding: Binding | None = resolved.binding_of(expression)
        if binding and any(binding.declared_by is item for item in projection.items):
            assert isinstance(binding.declared_by, s.ReturnItem)
            expression = binding.declared_by.expression
        match expression:
            case s.FunctionCall("size", (s.FunctionCall("relationships" | "nodes", (path,)),)):
                return resolved.binding_of(path) in own - {None}
            case s.FunctionCall("length" | "size", (path,)):
                return resolved.binding_of(path) in own - {None}
        return False

    aggregates = [node for item in projection.items for node in skim(item) if is_aggregate(node)]
    if aggregates:
        keys = (item for item in projection.items if not contains_aggregate(item))
        is_wanted = not any(resolved.free_bindings(key) & own for key in keys) and not projection.star
        is_wanted &= all(
            isinstance(each, s.FunctionCall) and each.name == "min" and is_length(each.arguments[0])
            for each in aggregates
        )
    else:
        first = projection.order[0] if projection.order else None
        is_wanted = bool(first and not first.descending and is_length(first.expression))
        is_wanted &= projection.limit == s.Literal(1) and not projection.skip
    if is_wanted:
        # Further sort keys choose among the paths of that length.
        needs_ties = not aggregates and len(projection.order) > 1
        function, path, hop = (
            "allShortestPaths" if needs_ties else "shortestPath",
            edge.path.syntax,
            edge.syntax,
        )
        assert hop.length
        starred = (
            replace(hop, length=replace(hop.length, is_quantifier=False)) if hop.length.is_quantifier else hop
        )
        shortest = replace(path, relationships=(starred,), shortest="all" if needs_ties else "one")
        message = (
            f"{source(text, hop)} lists every path, and only the shortest is kept. "
            f"{function}() stops searching as soon as it has that one."
        )
        fix = Fix(f"Use {function}()", (replacing(text, path, shortest),))
        if accepts(fix):
            yield Finding(CODE, Severity.HINT, message, hop.span, fix)
        else:
            yield Finding(CODE, Severity.HINT, f"{message} On this engine it needs exact mode.", hop.span)
