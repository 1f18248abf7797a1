"""Where a pattern starts: the nodes, or the relationships, that pass their own conditions."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.pattern_graph import Condition
from ontoshell.engines.sampling.comparisons import ORDERINGS, TEXT_TESTS, Comparison, is_scalar
from ontoshell.engines.sampling.scans import Scan
from ontoshell.store.reading import Table
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import count_distinct
from ontoshell.tuning.estimation.evaluation import has_nested, is_random, values
from ontoshell.tuning.estimation.filtering import filtered
from ontoshell.tuning.estimation.notable import notable_nodes
from ontoshell.tuning.estimation.rows import BATCHES, NOTABLE, Choice, Rows
from ontoshell.tuning.estimation.sample import Selectivity
from ontoshell.tuning.estimation.values import UNKNOWN, identity

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_VALUES = 2000
_FEW_SURVIVORS = 20
_SECOND_TRY = 5  # times the usual size
_WORK_OF_A_SCANNED_ROW = 0.5
_WORK_OF_A_LOOKUP = 10


class Join(NamedTuple):
    """An equality between something of the element alone and something of the rows that are there."""

    condition: Condition
    own: s.Expression
    other: s.Expression


@dataclass(slots=True)
class Start:
    """An element's waiting conditions, sorted by who can test them."""

    binding: Binding
    syntax: s.NodePattern | s.RelationshipPattern
    tables: Sequence[Table]
    compared: list[tuple[Condition, Comparison]] = field(default_factory=list)  # by the server
    computed: list[Condition] = field(default_factory=list)  # here, on the element alone
    join: Join | None = None

    @property
    def is_relationship(self) -> bool:
        return isinstance(self.syntax, s.RelationshipPattern)

    @property
    def is_lookup(self) -> bool:
        return bool(self.join) or any(each.operator == "IN" for _, each in self.compared)

    @property
    def conditions(self) -> list[Condition]:
        return [
            *(each for each, _ in self.compared),
            *self.computed,
            *([self.join.condition] if self.join else ()),
        ]

    def scan(self, context: Context, *more: Comparison) -> Scan:
        comparisons = [*(each for _, each in self.compared), *more]
        return context.reader.scan(self.tables, comparisons, with_ends=self.is_relationship)

    def size(self, context: Context) -> float:
        """For choosing among starts. A join is taken for a lookup."""
        size = self.scan(context).total if self.compared else context.reader.budget.rows(self.tables)
        return min(size, 2.0) if self.join else size / 5 ** len(self.computed)

    def take(self, context: Context, condition: Condition, rows: Rows) -> None:
        """The condition needs no unbound variable but this one."""
        expression = condition.expression
        for own, operator, other in _sides(context, expression, self.binding):
            key = _compared_key(context, own, self.binding)
            found = values(context, other, rows)
            is_constant = key is not UNKNOWN and all(each is found[0] or each == found[0] for each in found)
            if is_constant and (comparison := _comparison(key, operator, found[0])):
                self.compared.append((condition, comparison))
                return
            if operator == "=" and not self.join and (len(condition.needs) > 1 or found[0] is UNKNOWN):
                self.join = Join(condition, own, other)
                return
        if condition.needs == {self.binding} and not has_nested(expression):
            self.computed.append(condition)


def _sides(
    context: Context, condition: s.Expression, binding: Binding
) -> Iterator[tuple[s.Expression, str, s.Expression]]:
    if isinstance(condition, s.Binary) and not has_nested(condition):
        sides = [(condition.left, condition.operator, condition.right)]
        if condition.operator in _MIRRORED:
            sides.append((condition.right, _MIRRORED[condition.operator], condition.left))
        for own, operator, other in sides:
            free = context.resolved.free_bindings
            if free(own) == {binding} and binding not in free(other) and not is_random(other):
                yield own, operator, other


def _compared_key(context: Context, expression: s.Expression, binding: Binding) -> Any:
    """A property's key, None for the id, or else UNKNOWN."""
    match expression:
        case s.Property(subject, key) if context.resolved.binding_of(subject) is binding:
            return key
        case s.FunctionCall("id", (subject,)) if context.resolved.binding_of(subject) is binding:
            return None
    return UNKNOWN


def _comparison(key: str | None, operator: str, value: Any) -> Comparison | None:
    if operator in ("=", "IN"):
        items = [value] if operator == "=" else value
        if type(items) in (list, range) and len(items) <= _MOST_VALUES:
            known = [item for item in items if item is not None]
            return Comparison(key, "IN", tuple(known)) if all(map(is_scalar, known)) else None
    is_test = operator in ORDERINGS or (operator in TEXT_TESTS and isinstance(value, str))
    return Comparison(key, operator, (value,)) if key is not None and is_test and is_scalar(value) else None


def started(context: Context, rows: Rows, start: Start) -> Rows:
    """Each row with each element that it can start from."""
    wanted: list[Any] = []
    lookup = None
    if start.join:
        rows = context.thinned(rows, max(context.frontier, len(rows.repeats)))
        wanted = values(context, start.join.other, rows)
        if (key := _compared_key(context, start.join.own, start.binding)) is not UNKNOWN:
            lookup = _comparison(key, "IN", [*{identity(each): each for each in wanted}.values()])
    scan = start.scan(context, lookup) if lookup else start.scan(context)
    _note_selectivities(context, start, scan, wanted)
    found = _passing(context, start, scan, lookup)
    matches = (
        _matches(context, start.join, found, wanted) if start.join else [(range(len(found)), 1.0)] * len(rows)
    )
    if len(rows) == 1 and not start.join:
        after = rows.take([0] * len(found), [rows.weights[0] * weight for weight in found.weights])
        after.batches = found.batches if rows.batches[0] < 0 else after.batches
        after.columns[start.binding] = found.columns[start.binding]
    else:
        mean = found.total / max(1, len(found))
        picks = context.pick(
            rows, [Choice(row, len(each), mean * share) for row, (each, share) in enumerate(matches)]
        )
        after, chosen = (
            picks.rows,
            [matches[row][0][item] for row, item in zip(picks.choices, picks.items, strict=True)],
        )
        after.weights = [
            weight * found.weights[at] / mean for weight, at in zip(after.weights, chosen, strict=True)
        ]
        after.columns[start.binding] = [found.columns[start.binding][at] for at in chosen]
    read = after.total if scan.by_index else scan.population
    context.notes.touched += read
    context.notes.work += (
        read * _WORK_OF_A_SCANNED_ROW + after.total + rows.total * _WORK_OF_A_LOOKUP * bool(start.join)
    )
    return context.unless_dry(rows, after) if start.join else after


def _note_selectivities(context: Context, start: Start, scan: Scan, wanted: Sequence[Any] = ()) -> None:
    shares = scan.shares or [scan.total / max(1.0, scan.population)] * (len(start.compared) + 1)
    known = [(condition, share) for (condition, _), share in zip(start.compared, shares, strict=False)]
    if start.join and len(shares) > len(start.compared):
        known.append((start.join.condition, shares[-1] / max(1, len({*map(identity, wanted)}))))
    context.notes.selectivities += [
        Selectivity(start.syntax, start.binding, condition.expression, share, scan.population, scan.by_index)
        for condition, share in known
    ]


def _passing(context: Context, start: Start, scan: Scan, lookup: Comparison | None) -> Rows:
    """A sample of the elements that pass their own conditions. If few do, a larger one is tried."""
    if not scan.is_whole:
        context.is_partial = True
        context.is_inexact = True
    total = scan.total
    if not scan.is_read:
        context.guesses += 1
    elif not scan.ids and not scan.is_whole:
        context.ran_dry = True
        comparisons = [*(each for _, each in start.compared), *([lookup] if lookup else ())]
        planned = context.reader.scanner.planned(scan.tables, comparisons)
        total = max(1.0, min(planned, 0.5 * scan.population / max(1, scan.seen)))
        scan = context.reader.scan(start.tables, with_ends=start.is_relationship)
        if lookup:
            return Rows.of([total], {start.binding: [UNKNOWN]})
    if not scan.ids:
        found = Rows.of([total] if total else [], {start.binding: [UNKNOWN] if total else []})
        return _computed(context, start, found)
    notable = (
        []
        if start.is_relationship or start.join or total <= context.frontier
        else _notable(context, start, scan)
    )
    if start.computed and len(scan.ids) > context.size:
        with context.unnoted(), context.nested():
            first = _computed(context, start, _drawn(context, start, scan, total, notable, context.size))
        if len(first) < _FEW_SURVIVORS:
            larger = _drawn(context, start, scan, total, notable, context.size * _SECOND_TRY)
            return context.thinned(_computed(context, start, larger), context.size)
    return _computed(context, start, _drawn(context, start, scan, total, notable, context.size))


def _notable(context: Context, start: Start, scan: Scan) -> list[int]:
    comparisons = [each for _, each in start.compared]
    ids = notable_nodes(context, start.binding, scan.tables, comparisons)
    found = scan.ids if scan.is_whole or not ids else start.scan(context, Comparison(None, "IN", (*ids,))).ids
    return sorted({*ids}.intersection(found))


def _drawn(context: Context, start: Start, scan: Scan, total: float, notable: list[int], size: int) -> Rows:
    """The notable elements stand for themselves, and a simple random sample for the rest."""
    reader, certain = context.reader, {*notable}
    others: Sequence[int] = range(len(scan.ids))
    if is_sampled := len(others) > size:
        context.is_partial = True
        others = sorted(Random(0).sample(others, size))
    others = [at for at in others if scan.ids[at] not in certain]
    if start.is_relationship:
        starts, ends = scan.ends
        elements = [
            reader.relationship(scan.ids[at], scan.tables[scan.places[at]], starts[at], ends[at])
            for at in others
        ]
    else:
        elements = [reader.node(id_) for id_ in (*notable, *(scan.ids[at] for at in others))]
        for element in elements:
            element.tables = scan.tables
    weight = max(total - len(notable), total / 2 * (not scan.is_whole)) / max(1, len(others))
    rows = Rows.of([1.0] * len(notable) + [weight] * len(others), {start.binding: elements})
    rows.batches[: len(notable)] = [NOTABLE] * len(notable)
    if is_sampled or not scan.is_whole:
        # Neighbouring ids share a page, and so a batch.
        runs = len(others) if scan.is_whole else BATCHES * 4
        rows.batches[len(notable) :] = [at * runs // len(others) % BATCHES for at in range(len(others))]
    return rows


def _computed(context: Context, start: Start, found: Rows) -> Rows:
    for condition in start.computed:
        before, population = found.total, context.reader.budget.rows(start.tables)
        found = filtered(context, found, condition.expression)
        share = found.total / (before or 1)
        context.notes.selectivities.append(
            Selectivity(start.syntax, start.binding, condition.expression, share, population)
        )
    return found


def _matches(
    context: Context, join: Join, found: Rows, wanted: list[Any]
) -> list[tuple[Sequence[int], float]]:
    """A hash join. For each row: the elements that it may match, and the share of them that it does."""
    own = values(context, join.own, found)
    positions: dict[Hashable, list[int]] = {}
    for at, value in enumerate(own):
        if value is not None:
            positions.setdefault(identity(value), []).append(at)
    if UNKNOWN not in positions and not any(each is UNKNOWN for each in wanted):
        return [(positions.get(identity(value), ()), 1.0) for value in wanted]
    context.guesses += 1
    return [(range(len(found)), 1 / max(1.0, count_distinct(own, found.weights)))] * len(wanted)
