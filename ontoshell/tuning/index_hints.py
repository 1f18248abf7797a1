"""The hint that no index serves a filter: given only where the plan reads a large label for a few nodes."""

from collections.abc import Callable, Iterator, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.schema import Schema
from ontoshell.tuning.figures import about
from ontoshell.tuning.index_advice import IndexAdvice, compared_property, is_indexed
from ontoshell.tuning.rewrites import source
from ontoshell.tuning.surroundings import Scan

_LARGE_LABEL = 1000
_SELECTIVE = 0.02


def index_findings(
    text: str,
    query: s.Query,
    scans: Sequence[Scan],
    schema: Schema,
    is_read_whole: Callable[[s.NodePattern], bool | None],
    statement_for: Callable[[IndexAdvice], str],
) -> Iterator[Finding]:
    """`is_read_whole` gives None for a node that the plan doesn't cover, such as a MERGE's."""
    for scan in scans:
        label = scan.node.label_names[0]
        info = schema.label(label)
        if not info or info.count < _LARGE_LABEL or (read_whole := is_read_whole(scan.node)) is False:
            continue
        filters = {
            condition: IndexAdvice(label, compared[0].key, condition.span)
            for condition, share in scan.shares.items()
            if share <= _SELECTIVE
            and (compared := compared_property(condition, scan.name))
            and any(each.name == compared[0].key for each in info.properties)
        }
        indexed = [each for each, advice in filters.items() if is_indexed(schema, advice.label, advice.key)]
        reads_all = f"all {about(info.count)} :{quote_name(label)} nodes are read"
        if filters and not indexed:
            advice = filters[min(filters, key=scan.shares.__getitem__)]
            statement = statement_for(advice)
            message = (
                f"No index serves the filter on {advice.target}, so {reads_all}. To add one: {statement}"
            )
            fix = Fix(f"Create an index on {advice.target}", statement=statement)
            yield Finding("no-index", Severity.HINT, message, advice.span, fix)
        elif indexed and read_whole and (moved := _moved_into_pattern(text, query, scan, indexed[0])):
            advice = filters[indexed[0]]
            message = (
                f"The index on {advice.target} does not serve this WHERE, so {reads_all}. "
                "Write the value in the pattern instead."
            )
            yield Finding("no-index", Severity.HINT, message, advice.span, moved)


def _moved_into_pattern(text: str, query: s.Query, scan: Scan, condition: s.Expression) -> Fix | None:
    """`(n:L) WHERE n.k = v` as `(n:L {k: v})`, which some engines need before they use an index."""
    compared, node = compared_property(condition, scan.name), scan.node
    clauses = (clause for clause in s.walk(query) if isinstance(clause, s.Match) and clause.where)
    clause = next((each for each in clauses if each.span.start <= node.span.start < each.span.end), None)
    is_equality = isinstance(condition, s.Binary) and condition.operator == "="
    if not (compared and clause and is_equality) or variable_names(compared[1]) or node.where:
        return None
    others = [part for part in conjuncts(clause.where) if part is not condition]
    if len(others) == len(conjuncts(clause.where)) or isinstance(node.properties, s.Parameter):
        return None
    entry = f"{quote_name(compared[0].key)}: {source(text, compared[1])}"
    if node.properties:
        at = node.properties.span.start + 1
        addition = Edit(Span(at, at), entry + (", " if node.properties.entries else ""))
    else:
        at = node.labels[-1].span.end
        addition = Edit(Span(at, at), f" {{{entry}}}")
    tail = Span(clause.patterns[-1].span.end, clause.span.end)
    rest = " WHERE " + " AND ".join(source(text, part) for part in others) if others else ""
    return Fix("Move the value into the pattern", (addition, Edit(tail, rest)))
