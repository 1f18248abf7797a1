"""A label's or a type's description as lines of safe text, each part with its role in the theme."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median_low
from typing import Any, TypeAlias

from ontoshell.cypher.text import quote_name
from ontoshell.model.values import Value
from ontoshell.output.charts import histogram, sparkline
from ontoshell.output.text import bar, clipped, padded, visible, width
from ontoshell.output.values import literal
from ontoshell.tuning.figures import about, exactly
from ontoshell.tuning.tools.describing import DEGREE_CAP, DegreeSummary, Description, PropertySummary

Line: TypeAlias = list[tuple[str, str]]

_WIDEST_KEY = 22
_BAR_CELLS = 8
_SPARK_CELLS = 14
_SHOWN_VALUES = 3


def extent_text(description: Description) -> str:
    noun = "node" if description.of_nodes else "relationship"
    if description.sampled >= description.total:
        return f"all {exactly(description.total, noun)}"
    which = "a sample of" if description.random else "the first"
    return f"{which} {description.sampled:,} of about {about(description.total)} {noun}s"


def description_lines(description: Description, columns: int) -> list[Line]:
    lines = (
        [*_properties(description, columns)] if description.properties else [[("No properties.", "muted")]]
    )
    return [*lines, [], *_degrees(description.degrees)] if description.degrees else lines


def description_text(description: Description, columns: int | None) -> str:
    lines = [
        "".join(text for text, _ in line).rstrip() for line in description_lines(description, columns or 110)
    ]
    return "\n".join([f":{visible(quote_name(description.name))}, {extent_text(description)}", *lines])


def description_record(description: Description) -> dict[str, Any]:
    return {
        "name": description.name,
        "total": description.total,
        "sampled": description.sampled,
        "properties": [
            {
                "key": each.key,
                "null_share": each.null_share,
                "types": dict(each.types),
                "distinct": each.distinct,
                "commonest": [{"value": value, "count": count} for value, count in each.commonest],
                "range": each.range,
            }
            for each in description.properties
        ],
        "degrees": [
            {
                "label": each.label,
                "type": each.type,
                "outgoing": each.outgoing,
                "least": each.degrees[0],
                "median": median_low(each.degrees),
                "mean": fmean(each.degrees),
                "most": each.degrees[-1],
            }
            for each in description.degrees
        ],
    }


def _properties(description: Description, columns: int) -> Iterator[Line]:
    summaries = description.properties
    keys = [clipped(visible(each.key), _WIDEST_KEY) for each in summaries]
    key_cells = max(map(width, ["property", *keys]))
    type_cells = max(len(name) for each in summaries for name in ["type", *_types(each)])
    heading = f"{'property':{key_cells}}  {'type':{type_cells}}  null  distinct  "
    yield [(f"{heading}range and commonest values", "header")]
    for key, each in zip(keys, summaries, strict=True):
        types, values = (
            _types(each),
            list(_values(each, description.sampled, max(24, columns - len(heading)))),
        )
        for row in range(max(len(types), len(values))):
            yield [
                (padded("" if row else key, key_cells + 2), "property"),
                (
                    f"{types[row] if row < len(types) else '':{type_cells}}",
                    "warning" if len(types) > 1 else "muted",
                ),
                (
                    "".rjust(6) if row else _percent(each.null_share).rjust(6),
                    "" if each.null_share else "muted",
                ),
                (("" if row else f"{each.distinct:,}").rjust(10) + "  ", ""),
                *(values[row] if row < len(values) else ()),
            ]


def _types(summary: PropertySummary) -> list[str]:
    filled = sum(count for _, count in summary.types)
    return [
        name if count == filled else f"{name} {_percent(count / filled)}" for name, count in summary.types
    ]


def _values(summary: PropertySummary, sampled: int, cells: int) -> Iterator[Line]:
    if not summary.commonest:
        yield [("not shown", "muted")]
        return
    if summary.range and summary.distinct > _SHOWN_VALUES:
        sizes = [each.size for each in histogram(summary.numbers, _SPARK_CELLS)] if summary.numbers else []
        between = f" {sparkline(sizes)} " if sizes else " … "
        low, high = (_value(end, (cells - len(between)) // 2) for end in summary.range)
        yield [low, (between, "bar" if sizes else "muted"), high]
    repeated = [each for each in summary.commonest if each[1] > 1 and each[1] >= sampled / 50]
    for value, count in (
        repeated if summary.range and summary.distinct > _SHOWN_VALUES else summary.commonest
    )[:_SHOWN_VALUES]:
        gauge = bar(max(count / sampled, 1 / 8 / _BAR_CELLS), _BAR_CELLS)
        share = f"{_percent(count / sampled):>5} "
        yield [(gauge, "bar"), (share, "muted"), _value(value, cells - _BAR_CELLS - len(share))]


def _value(value: Value, cells: int) -> tuple[str, str]:
    role = "string" if isinstance(value, str) else "number" if type(value) in (int, float) else "constant"
    return clipped(literal(value), min(cells, 60)), role


def _degrees(summaries: Sequence[DegreeSummary]) -> Iterator[Line]:
    patterns = [_pattern(each) for each in summaries]
    cells = max(sum(width(text) for text, _ in pattern) for pattern in [*patterns, [("for each node", "")]])
    yield [(f"{'for each node':{cells}}  none  median   mean  spread", "header")]
    for pattern, each in zip(patterns, summaries, strict=True):
        degrees, used = each.degrees, sum(width(text) for text, _ in pattern)
        none, most = degrees.count(0) / len(degrees), degrees[-1]
        yield [
            *pattern,
            (" " * (cells - used) + _percent(none).rjust(6), "" if none else "muted"),
            (f"{median_low(degrees):8,}{fmean(degrees):7,.1f}  ", ""),
            (f"{degrees[0]:,} ", "number"),
            (sparkline([each.size for each in histogram(degrees, _SPARK_CELLS)]), "bar"),
            (f" {most:,}{'+' * (most >= DEGREE_CAP)}", "number"),
        ]


def _pattern(summary: DegreeSummary) -> Line:
    before, after = ("-[", "]->") if summary.outgoing else ("<-[", "]-")
    label, type_ = (
        f":{clipped(visible(quote_name(name)), _WIDEST_KEY)}" for name in (summary.label, summary.type)
    )
    return [("(", "muted"), (label, "label"), (f"){before}", "muted"), (type_, "type"), (after, "muted")]


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
