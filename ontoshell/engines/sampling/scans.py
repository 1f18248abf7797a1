"""Finding the elements of a label or type that pass some comparisons: by index, or in a sample of pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from ontoshell.engines.sampling.budget import Budget
from ontoshell.engines.sampling.comparisons import Comparison, holds, property_of
from ontoshell.model.plans import RawPlan
from ontoshell.sql.tree import Sql, commas, raw, separated
from ontoshell.store.reading import ColumnName, IdType, Table

_MOST_LOOKED_UP = 4000
_MOST_TRIED = 4
_UNINDEXED_PAGES = 10  # so few are read sooner than the planner is asked for an index
_USUAL_SELECTIVITY = 0.1
_FEW = 4


@dataclass(slots=True)
class Scan:
    """`total` pass, among `population`. `ids` are some of them, or all if it `is_whole`."""

    tables: Sequence[Table]
    population: float
    total: float
    ids: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # each one's position in `tables`
    ends: tuple[list[int], list[int]] = field(default_factory=lambda: ([], []))  # of relationships
    seen: float = 0  # how many elements were tested
    is_whole: bool = False
    is_read: bool = True  # else `total` is the planner's
    by_index: bool = False
    shares: tuple[float, ...] = ()  # of the population, for each comparison alone; none after an index


class Scanner:
    def __init__(self, budget: Budget, ids: IdType) -> None:
        self._budget, self._ids = budget, ids

    def scan(self, tables: Sequence[Table], comparisons: Sequence[Comparison], *, with_ends: bool) -> Scan:
        budget = self._budget
        tables = [table for table, size in zip(tables, budget.sizes(tables), strict=True) if size.pages]
        if not tables:
            return Scan(tables, 0, 0, is_whole=True)
        columns: tuple[ColumnName, ...] = ("id", "src", "dst") if with_ends else ("id",)
        indexed = self._indexed(tables, comparisons) if budget.pages_of(tables) > _UNINDEXED_PAGES else None
        looked_up = self._look_up(tables, comparisons, columns, indexed) if indexed else None
        if looked_up and looked_up.is_whole:
            return looked_up
        scan = self._sample(tables, comparisons, columns)
        if scan is None:
            scan = Scan(tables, budget.rows(tables), self.planned(tables, comparisons), is_read=False)
        if looked_up and looked_up.total > scan.total:
            scan = looked_up
        scan.by_index = bool(indexed)
        return scan

    def planned(self, tables: Sequence[Table], comparisons: Sequence[Comparison]) -> float:
        """The planner's figure, which reads no data."""
        if comparisons and tables and (plan := self._plan(tables, comparisons)):
            return float(plan["Plan Rows"])
        lookups = (len(each.values) for each in comparisons if each.operator == "IN")  # taken for keys
        return min([self._budget.rows(tables) * _USUAL_SELECTIVITY ** len(comparisons), *lookups])

    def extremes(
        self,
        tables: Sequence[Table],
        comparisons: Sequence[Comparison],
        key: str,
        descending: bool,
        count: int,
    ) -> list[int]:
        """The ids that sort first by a property, among the pages that a scan reads."""
        share, order = self._budget.share_to_scan(tables), "DESC" if descending else "ASC"
        selects = (
            raw(
                "(SELECT {} FROM {} WHERE {} ORDER BY {} {}, 1 LIMIT {})",
                self._number(table, "id"),
                self._budget.scanned(table, share),
                holds(table, self._ids, comparisons),
                property_of(table, key).sql,
                order,
                count,
            )
            for table in tables
        )
        rows = self._budget.read(separated(" UNION ALL ", selects), self._budget.pages_of(tables) * share)
        return [number for (number,) in rows or ()]

    def _number(self, table: Table, column: ColumnName) -> Sql:
        return self._ids.to_integer(table.column("e", column))

    def _plan(self, tables: Sequence[Table], comparisons: Sequence[Comparison]) -> RawPlan | None:
        return self._budget.plan(
            separated(" UNION ALL ", (self._passing(table, comparisons) for table in tables))
        )

    def _passing(self, table: Table, comparisons: Sequence[Comparison]) -> Sql:
        where = holds(table, self._ids, comparisons)
        return raw("SELECT {} FROM {} e WHERE {}", self._number(table, "id"), table.relation, where)

    def _indexed(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison]
    ) -> Sequence[Comparison] | None:
        """The comparisons for which an index gives the fewest rows: one, or the keys of a composite index."""
        options = [
            [each] for each in sorted(comparisons, key=lambda each: each.operator != "IN")[:_MOST_TRIED]
        ]
        if len(keys := [each for each in comparisons if each.operator == "IN"]) > 1:
            options.append(keys)
        served = [
            (plan["Plan Rows"], position)
            for position, option in enumerate(options)
            if (plan := self._plan(tables, option)) and only_probes(plan, alone=len(option) > 1)
        ]
        return options[min(served)[1]] if served else None

    def _look_up(
        self,
        tables: Sequence[Table],
        comparisons: Sequence[Comparison],
        columns: Sequence[ColumnName],
        indexed: Sequence[Comparison],
    ) -> Scan | None:
        template = "(SELECT * FROM {} e WHERE {} LIMIT {}) e"
        most = max(1, _MOST_LOOKED_UP // len(tables))
        sources = [raw(template, table.relation, holds(table, self._ids, indexed), most) for table in tables]
        if read := self._read(tables, sources, comparisons, columns, len(tables)):
            scan, seen = read
            self._budget.pages += min(scan.seen, self._budget.pages_of(tables))
            scan.population = max(self._budget.rows(tables), scan.seen)
            scan.is_whole, scan.by_index, scan.shares = max(seen) < most, True, ()
        return read[0] if read else None

    def _sample(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison], columns: Sequence[ColumnName]
    ) -> Scan | None:
        budget = self._budget
        share = budget.share_to_scan(tables)
        sources = [budget.scanned(table, share) for table in tables]
        if not (read := self._read(tables, sources, comparisons, columns, budget.pages_of(tables) * share)):
            return None
        scan = read[0]
        scan.population, scan.is_whole = budget.population(tables, scan.seen), share == 1
        for table, seen in zip(tables, read[1], strict=True):
            if seen:
                budget.correct_rows(table, seen * scan.population / scan.seen)
        scan.total *= scan.population / max(1, scan.seen)
        if share < 1 and 0 < len(scan.ids) < _FEW:  # a key's one match may just happen to be in the sample
            scan.total = min(scan.total, max(len(scan.ids), self.planned(tables, comparisons)))
        return scan

    def _read(
        self,
        tables: Sequence[Table],
        sources: Sequence[Sql],
        comparisons: Sequence[Comparison],
        columns: Sequence[ColumnName],
        pages: float,
    ) -> tuple[Scan, list[int]] | None:
        """What passes among the sources' rows, and how many rows each has."""
        passes = " AND ".join(f"t{at}" for at in range(len(comparisons))) or "true"
        results = [f"array_agg({column}) FILTER (WHERE {passes})" for column in columns]
        results += [f"count(*) FILTER (WHERE t{at})" for at in range(len(comparisons))]

        def select(position: int, table: Table) -> Sql:
            tested = [raw("{} AS {}", self._number(table, column), column) for column in columns]
            tested += [
                raw("{} AS t{}", holds(table, self._ids, [each]), at) for at, each in enumerate(comparisons)
            ]
            template = (
                "SELECT {}, count(*), json_build_array({})::text FROM (SELECT {} FROM {} OFFSET 0) tested"
            )
            return raw(template, position, commas(results), commas(tested), sources[position])

        rows = self._budget.read(
            separated(" UNION ALL ", (select(*each) for each in enumerate(tables))), pages
        )
        if rows is None:
            return None
        scan, passing = Scan(tables, 0, 0), [0] * len(comparisons)
        for position, count, text in sorted(rows):
            found = orjson.loads(text)
            for whole, part in zip((scan.ids, *scan.ends), found[: len(columns)], strict=False):
                whole += part or ()
            scan.places += [position] * len(found[0] or ())
            scan.seen += count
            passing = [*map(sum, zip(passing, found[len(columns) :], strict=True))]
        scan.total, scan.shares = len(scan.ids), tuple(count / max(1, scan.seen) for count in passing)
        return scan, [count for _, count, _ in sorted(rows)]


def only_probes(plan: RawPlan, *, alone: bool = False) -> bool:
    """Whether an index's condition narrows each table that the plan reads; if `alone`, with no filter."""
    is_probe = "Relation Name" not in plan or ("Index Cond" in plan and not (alone and "Filter" in plan))
    return is_probe and all(only_probes(each, alone=alone) for each in plan.get("Plans", ()))
