"""The hint that no index serves a filter: given only where the plan reads a large label for a few nodes."""

from collections.abc import Callable, Iterator, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Finding, Fix, Severity, Span
from ontoshell.model.schema import Schema
from ontoshell.tuning.estimation.sample import Selectivity
from ontoshell.tuning.figures import about
from ontoshell.tuning.rules.index_advice import IndexAdvice, compared_property, is_indexed, moved_into_pattern

_LARGE_LABEL = 1000
_SELECTIVE = 0.02


def index_findings(
    text: str,
    resolved: Resolved,
    selectivities: Sequence[Selectivity],
    schema: Schema,
    is_read_whole: Callable[[s.NodePattern], bool | None],
    statement_for: Callable[[IndexAdvice], str],
) -> Iterator[Finding]:
    """`is_read_whole` gives None for a node that the plan doesn't cover, such as a MERGE's."""
    by_node: dict[Span, list[Selectivity]] = {}
    for each in selectivities:
        by_node.setdefault(each.element.span, []).append(each)
    for sampled in by_node.values():
        node = sampled[0].element
        info = (
            schema.label(node.label_names[0])
            if isinstance(node, s.NodePattern) and node.label_names
            else None
        )
        if (
            not (isinstance(node, s.NodePattern) and info)
            or info.count < _LARGE_LABEL
            or (read_whole := is_read_whole(node)) is False
        ):
            continue
        label, shares = info.name, {each.condition: each.share for each in sampled}
        filters = {
            each.condition: IndexAdvice(label, compared[0].key, each.condition.span)
            for each in sampled
            if each.share <= _SELECTIVE
            and (compared := compared_property(resolved, each.condition, each.binding))
            and any(known.name == compared[0].key for known in info.properties)
        }
        indexed = [each for each, advice in filters.items() if is_indexed(schema, advice.label, advice.key)]
        reads_all = f"all {about(info.count)} :{quote_name(label)} nodes are read"
        if filters and not indexed:
            advice = filters[min(filters, key=shares.__getitem__)]
            statement = statement_for(advice)
            message = (
                f"No index serves the filter on {advice.target}, so {reads_all}. To add one: {statement}"
            )
            fix = Fix(f"Create an index on {advice.target}", statement=statement)
            yield Finding("no-index", Severity.HINT, message, advice.span, fix)
        elif indexed and read_whole and (moved := moved_into_pattern(text, resolved, indexed[0].span)):
            advice = filters[indexed[0]]
            message = (
                f"The index on {advice.target} does not serve this WHERE, so {reads_all}. "
                "Write the value in the pattern instead."
            )
            yield Finding("no-index", Severity.HINT, message, advice.span, moved)
