"""What a label's or a type's data is like, from a bounded sample."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ontoshell.config.secrets import names_a_secret
from ontoshell.cypher.text import literal
from ontoshell.engines.protocol import Engine
from ontoshell.engines.samples import Sample, degrees_of, sample_of
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Schema
from ontoshell.model.values import Point, Temporal, Value
from ontoshell.store.reading import ReadStore

SAMPLE_SIZE = 2_000
DEGREE_CAP = 1_000
_DEGREE_SAMPLE = 500
_MOST_DEGREES = 16
_COMMONEST = 30
_TYPE_NAMES = {
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "string",
    list: "list",
    dict: "map",
    Point: "point",
}


@frozen
class PropertySummary:
    """All figures are the sample's. A property that is named like a password has no values here."""

    key: str
    null_share: float
    types: Sequence[tuple[str, int]]  # the commonest first, each with its count
    distinct: int
    commonest: Sequence[tuple[Value, int]] = ()
    range: tuple[Value, Value] | None = None  # among the values of the commonest type
    numbers: Sequence[float] = ()


@frozen
class DegreeSummary:
    label: str
    type: str
    outgoing: bool
    degrees: Sequence[int]  # of the sampled nodes, ascending, and at most DEGREE_CAP


@frozen
class Description:
    name: str
    of_nodes: bool
    total: int
    sampled: int
    random: bool
    properties: Sequence[PropertySummary]
    degrees: Sequence[DegreeSummary] = ()


def describe(
    engine: Engine, graph: str, schema: Schema, name: str, *, nodes: bool, degrees: bool = True
) -> Description:
    info = schema.label(name) if nodes else schema.type(name)
    if info is None:
        raise StatementError(f"There is no label or type '{name}'. :schema lists them.")
    store = engine.store(graph)
    sample = sample_of(engine, store, name, nodes=nodes, about=info.count, size=SAMPLE_SIZE)
    keys = sorted({key for properties in sample.properties for key in properties}, key=str.casefold)
    summaries = [_summary(key, [each.get(key) for each in sample.properties]) for key in keys]
    spread = list(_degrees(engine, store, schema, name, sample if nodes else None)) if degrees else []
    return Description(name, nodes, sample.total, len(sample.ids), sample.random, summaries, spread)


def _summary(key: str, sampled: Sequence[Value]) -> PropertySummary:
    values: list[Any] = [value for value in sampled if value is not None]
    texts = list(map(literal, values))  # which, unlike Python's equality, tell true from 1
    counts, by_text = Counter(sorted(texts)), dict(zip(texts, values, strict=True))
    types = Counter(map(_type_name, values)).most_common()
    null_share = 1 - len(values) / len(sampled)
    if not values or names_a_secret(key):
        return PropertySummary(key, null_share, types, len(counts))
    commonest = [(by_text[text], count) for text, count in counts.most_common(_COMMONEST)]
    usual, ordered, numbers = types[0][0], [], []
    if usual in ("integer", "float"):
        ordered = numbers = sorted(v for v in values if type(v) in (int, float) and math.isfinite(v))
    elif usual in ("string", "date", "datetime", "localdatetime", "localtime"):
        ordered = sorted((v for v in values if _type_name(v) == usual), key=lambda v: getattr(v, "text", v))
    ends = (ordered[0], ordered[-1]) if ordered else None
    return PropertySummary(key, null_share, types, len(counts), commonest, ends, numbers)


def _type_name(value: Value) -> str:
    return value.kind if isinstance(value, Temporal) else _TYPE_NAMES[type(value)]


def _degrees(
    engine: Engine, store: ReadStore, schema: Schema, name: str, nodes: Sample | None
) -> Iterator[DegreeSummary]:
    """For a label, by each type that it has. For a type, at each label that it joins. The busiest first."""
    weights: Counter[tuple[str, str, bool]] = Counter()
    for kind in schema.types:
        for link in kind.links:
            for label, outgoing in ((link.source, True), (link.target, False)):
                if label is not None and name == (label if nodes else kind.name):
                    weights[label, kind.name, outgoing] += link.count
    for (label, type_, outgoing), _ in weights.most_common(_MOST_DEGREES):
        about = info.count if (info := schema.label(label)) else 0
        sample = nodes or sample_of(engine, store, label, nodes=True, about=about, size=_DEGREE_SAMPLE)
        if ids := sample.ids[:_DEGREE_SAMPLE]:
            found = degrees_of(engine, store, ids, type_, "src" if outgoing else "dst", DEGREE_CAP)
            yield DegreeSummary(label, type_, outgoing, sorted(found))
