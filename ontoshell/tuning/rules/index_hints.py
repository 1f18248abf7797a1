"""The hint that no index serves a filter: given only where the plan reads a large label for a few nodes."""

from collections.abc import Callable, Iterator, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Finding, Fix, Severity
from ontoshell.model.schema import Schema
from ontoshell.tuning.estimation.context import Scan
from ontoshell.tuning.figures import about
from ontoshell.tuning.rules.index_advice import IndexAdvice, compared_property, is_indexed, moved_into_pattern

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
        elif indexed and read_whole and (moved := moved_into_pattern(text, query, indexed[0].span)):
            advice = filters[indexed[0]]
            message = (
                f"The index on {advice.target} does not serve this WHERE, so {reads_all}. "
                "Write the value in the pattern instead."
            )
            yield Finding("no-index", Severity.HINT, message, advice.span, moved)
