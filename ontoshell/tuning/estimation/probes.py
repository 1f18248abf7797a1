"""What is counted instead of estimated: one filter, hop or walk at a time, and never past a cap.

No mean can tell a hub from any other node or a root from a leaf, and the planner guesses at many filters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.tuning.estimation.cardinality import Bound, Lookup
from ontoshell.tuning.estimation.graph_shape import Hop
from ontoshell.tuning.rewrites import ANY_ROW, source
from ontoshell.tuning.rules.index_advice import compared_property

SAMPLE = 2000
MOST_COUNTED = 50_000
MOST_WALKED = 20_000

# What a count may cost: little; a little more than the statement itself; an index probe for each row of a
# sample, at any server's price for a page; or what a LIMIT leaves of a walk.
Effort: TypeAlias = Literal["cheap", "fair", "sample", "walk"]


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    expression: s.Expression
    text: str
    names: frozenset[str]


class Planner(Protocol):
    def rows(self, read: str) -> float | None:
        """The planner's figure for a read, or None if there is none to be had."""

    def count(self, read: str, effort: Effort = "fair") -> float | None:
        """A read's true rows, or None unless counting them is cheap."""

    def file_lines(self, read: str) -> float | None:
        """The lines of the file that a read's one value names."""


@frozen
class Count:
    figure: float
    is_whole: bool  # else the cap was reached

    def or_more(self, estimate: float) -> float:
        return self.figure if self.is_whole else max(self.figure, estimate)


class Probes:
    def __init__(self, text: str, planner: Planner | None) -> None:
        self._text, self._planner = text, planner

    def lookup(self, name: str, element: Bound, conditions: Sequence[Condition]) -> Lookup | None:
        """The clauses that find those of a bound element that meet the conditions."""
        if not all(is_harmless(condition.expression) for condition in conditions):
            return None
        # An engine may use an index only for a value that stands in the pattern.
        values, others = {}, []
        for condition in conditions:
            match compared_property(condition.expression, name), condition.expression:
                case (key, value), s.Binary("=") if element.kind == "node" and key.key not in values:
                    values[key.key] = source(self._text, value)
                case _:
                    others.append(condition)
        entries = ", ".join(f"{quote_name(key)}: {value}" for key, value in values.items())
        where = f" WHERE {all_of(others)}" if others else ""
        return Lookup(scan(name, element, f" {{{entries}}}" if entries else "") + where, (name,))

    def kept(self, name: str, element: Bound, conditions: Sequence[Condition]) -> Count | None:
        lookup = self.lookup(name, element, conditions)
        return self._count(lookup.clauses, MOST_COUNTED) if lookup else None

    def share_found(self, before: Lookup | None, after: Lookup | None) -> float | None:
        """Of the few nodes that one lookup finds, the share that a narrower one does, unless that is none."""
        every, kept = (self._count(each.clauses, MOST_COUNTED) if each else None for each in (before, after))
        return kept.figure / every.figure if every and every.is_whole and kept and kept.figure else None

    def kept_of_sample(self, name: str, element: Bound, condition: Condition) -> float | None:
        if not is_harmless(condition.expression):
            return None
        # Tested before the WITH, behind which an engine may forget a property's type.
        kept = f"CASE WHEN {condition.text} THEN 1 ELSE 0 END"
        sample = f"{scan(name, element)} WITH {kept} AS kept LIMIT {SAMPLE} WHERE kept = 1"
        return self._planner.count(sample + ANY_ROW, "sample") if self._planner else None

    def few_values(self, name: str, element: Bound, expression: s.Expression) -> float | None:
        """How many values something computed from an element has, if a sample shows that they are few."""
        if not (is_harmless(expression) and self._planner):
            return None
        sample = f"{scan(name, element)} WITH {source(self._text, expression)} AS value LIMIT {SAMPLE}"
        values = self._planner.count(f"{sample} RETURN DISTINCT value")
        return values if values and values <= SAMPLE / 10 else None

    def degree(self, lookup: Lookup | None, hop: Hop, effort: Effort = "fair") -> Count | None:
        """The hops that leave one of the nodes that a lookup finds."""
        return self._each(lookup, arrow(hop), MOST_COUNTED, effort)

    def paths(self, lookup: Lookup | None, hop: Hop, minimum: int, maximum: int | None) -> Count | None:
        """The paths that leave one of the nodes that a lookup finds."""
        if maximum is not None and maximum < max(1, minimum):
            return None
        if minimum > 1:  # no LIMIT bounds the shorter paths, which are walked and never returned
            walked = self.paths(lookup, hop, 1, maximum)
            if not (walked and walked.is_whole):
                return None
        bounds = f"*{max(1, minimum)}..{'' if maximum is None else maximum}"
        return self._each(lookup, arrow(hop, bounds), MOST_WALKED, "walk")

    def records(self, clause: s.LoadCsv) -> float | None:
        if variable_names(clause.source) or not is_harmless(clause.source) or not self._planner:
            return None
        lines = self._planner.file_lines(f"RETURN {source(self._text, clause.source)} AS file")
        return None if lines is None else max(0.0, lines - clause.headers)

    def _each(self, lookup: Lookup | None, step: str, most: int, effort: Effort) -> Count | None:
        if lookup is None:
            return None
        starts = self._count(lookup.clauses, MOST_COUNTED, "fair" if effort == "walk" else effort)
        if not (starts and starts.figure and starts.is_whole):
            return None
        found = self._count(f"{lookup.clauses} MATCH ({quote_name(lookup.name)}){step}()", most, effort)
        return Count(found.figure / starts.figure, found.is_whole) if found else None

    def _count(self, clauses: str, most: int, effort: Effort = "fair") -> Count | None:
        read = f"{clauses}{ANY_ROW} LIMIT {most}"
        rows = self._planner.count(read, effort) if self._planner else None
        return None if rows is None else Count(rows, rows < most)


def is_harmless(expression: s.Expression) -> bool:
    """Whether it may be computed unasked. A function with a namespace may call out, as an embedding does."""
    return not any(
        isinstance(node, s.Length) or (isinstance(node, s.FunctionCall) and "." in node.name)
        for node in s.walk(expression)
    )


def all_of(conditions: Sequence[Condition]) -> str:
    return " AND ".join(f"({condition.text})" for condition in conditions)


def node_pattern(name: str, node: Bound, properties: str = "") -> str:
    match list(node.population or ()):
        case [str(label)]:
            return f"({quote_name(name)}:{quote_name(label)}{properties})"
    return f"({quote_name(name)}{properties})"


def arrow(hop: Hop, bounds: str = "") -> str:
    left, right = ("-", "-") if hop.outgoing is None else ("-", "->") if hop.outgoing else ("<-", "-")
    return f"{left}[{_types(hop.types)}{bounds}]{right}"


def scan(name: str, element: Bound, properties: str = "") -> str:
    if element.kind == "relationship":
        return f"MATCH ()-[{quote_name(name)}{_types(element.types)}]->()"
    return f"MATCH {node_pattern(name, element, properties)}"


def _types(names: tuple[str, ...]) -> str:
    return ":" + "|".join(map(quote_name, names)) if names else ""
