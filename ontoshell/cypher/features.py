"""Valid Cypher that an engine may lack. The parser notes each use, and engines refuse what they lack."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Span

_ALL_OR_NOTHING = "All the rows are written in one transaction, or none is."


class Feature(Enum):
    """Each has its name in a sentence, and what to write instead."""

    PATH_GROUP = (
        "A quantified or parenthesised path pattern",
        "Repeat one relationship instead, as in -[:KNOWS*1..3]->.",
    )
    SHORTEST_SELECTOR = "The path selector SHORTEST", "Use shortestPath() or allShortestPaths()."
    ANY_SELECTOR = "The path selector ANY", "Use shortestPath()."
    ALL_SELECTOR = "The path selector ALL", "Leave it out."
    DYNAMIC_LABEL = "A label or type taken from a parameter or expression", ""
    DYNAMIC_KEY = "Changing a property by a subscript", "Write n.key, or n += map."
    IS_LABEL = "IS before a label or type", "Write a colon instead."
    BARE_TYPE_TEST = (
        ":: without IS",
        "To test a type, write IS ::. To convert a value, use toInteger() and its kin.",
    )
    IS_NORMALIZED = "IS NORMALIZED", "Compare the text with normalize() of it."
    NORMAL_FORM = "normalize() with a normal form", ""
    TRIM_FROM = "trim(… FROM …)", "Use trim(), ltrim() or rtrim()."
    AGGREGATE_ALL = "ALL inside an aggregate", "Leave it out."
    EXTENDED_CASE = "A comparison right after WHEN", "Write CASE WHEN x > 1 THEN …."
    BARE_ORDERING = "ORDER BY, SKIP or LIMIT without WITH or RETURN", "Put WITH * before it."
    FINISH = "FINISH", "Leave it out after a write, or end with RETURN."
    INSERT = "INSERT", "Use CREATE."
    OPTIONAL_PROCEDURE = "OPTIONAL CALL of a procedure", ""
    ON_ERROR = "ON ERROR other than FAIL", _ALL_OR_NOTHING
    REPORT_STATUS = "REPORT STATUS", _ALL_OR_NOTHING
    NAME_PARAMETER = "A parameter as the name of an index or constraint", ""
    SEVERAL_LABELS = "An index on several labels or types", ""
    LOOKUP_INDEX = "An index on labels or types alone", ""
    TYPE_CONSTRAINT = "A property type constraint", ""
    SHOW_KIND = "SHOW of one kind of index or constraint", "Show them all, and choose with WHERE."
    SHOW_FUNCTIONS = "SHOW FUNCTIONS", ""
    SHOW_PROCEDURES = "SHOW PROCEDURES", ""


class FeatureUse(NamedTuple):
    feature: Feature
    span: Span


# What ontoshell's own compiler runs.
COMPILED = frozenset(
    {
        Feature.PATH_GROUP,
        Feature.SHORTEST_SELECTOR,
        Feature.ANY_SELECTOR,
        Feature.ALL_SELECTOR,
        Feature.IS_NORMALIZED,
        Feature.NORMAL_FORM,
        Feature.FINISH,
        Feature.NAME_PARAMETER,
        Feature.SEVERAL_LABELS,
        Feature.LOOKUP_INDEX,
        Feature.TYPE_CONSTRAINT,
        Feature.SHOW_KIND,
        Feature.SHOW_FUNCTIONS,
        Feature.SHOW_PROCEDURES,
        Feature.OPTIONAL_PROCEDURE,
        Feature.DYNAMIC_LABEL,
        Feature.DYNAMIC_KEY,
        Feature.ON_ERROR,
        Feature.REPORT_STATUS,
        Feature.IS_LABEL,
        Feature.TRIM_FROM,
        Feature.AGGREGATE_ALL,
        Feature.EXTENDED_CASE,
        Feature.BARE_ORDERING,
        Feature.INSERT,
    }
)


def refusals(
    uses: Collection[FeatureUse], supported: Collection[Feature], engine: str = ""
) -> list[Unsupported]:
    """One for each feature that is used and not supported, in the order of the text."""
    first: dict[Feature, Span] = {}
    for feature, span in sorted(uses, key=lambda use: use.span):
        if feature not in supported:
            first.setdefault(feature, span)
    where = f" on {engine}" if engine else ""
    return [
        Unsupported(
            f"{feature.value[0]} is not supported{where}. {feature.value[1]}".rstrip(),
            span,
            kind="Unsupported",
        )
        for feature, span in first.items()
    ]
