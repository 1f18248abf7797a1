"""Finding the elements of a label or type that pass some comparisons: by index, or in a sample of pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import orjson

from ontoshell.engines.sampling.budget import Budget
from ontoshell.engines.sampling.comparisons import Comparison, holds, property_of
from ontoshell.model.plans import RawPlan
from ontoshell.sql.tree import Sql, commas, raw, separated
from ontoshell.store.reading import ColumnName, IdType, Table

_MOST_LOOKED_UP = 4000
_UNINDEXED_PAGES = 10  # so few are read sooner than the planner is asked for an index
_USUAL_SELECTIVITY = 0.1
_STALE = 1.25


@dataclass(slots=True)
class Scan:
    """`total` pass, among `population`. `found` has some: id, table's position, and any src and dst."""

    tables: Sequence[Table]
    population: float
    total: float
    found: list[tuple[int, ...]] = field(default_factory=list)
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
        looked_up = None
        if comparisons and budget.pages_of(tables) > _UNINDEXED_PAGES and self.has_index(tables, comparisons):
            looked_up = self._look_up(tables, comparisons, columns)
        if looked_up and looked_up.is_whole:
            return looked_up
        scan = self._sample(tables, comparisons, columns)
        if scan is None:
            scan = Scan(tables, budget.rows(tables), self.planned(tables, comparisons), is_read=False)
        if looked_up and looked_up.total > scan.total:
            scan = looked_up
        scan.by_index = looked_up is not None
        return scan

    def has_index(self, tables: Sequence[Table], comparisons: Sequence[Comparison]) -> bool:
        plan = self._budget.plan(self._selection(tables, comparisons, ("id",)))
        return plan is not None and only_probes(plan)

    def planned(self, tables: Sequence[Table], comparisons: Sequence[Comparison]) -> float:
        """The planner's figure, which reads no data."""
        plan = (
            self._budget.plan(self._selection(tables, comparisons, ("id",)))
            if comparisons and tables
            else None
        )
        return (
            float(plan["Plan Rows"])
            if plan
            else self._budget.rows(tables) * _USUAL_SELECTIVITY ** len(comparisons)
        )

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

    def _selection(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison], columns: Sequence[ColumnName]
    ) -> Sql:
        def select(position: int, table: Table) -> Sql:
            first, *ends = (self._number(table, column) for column in columns)
            where = holds(table, self._ids, comparisons)
            return raw(
                "SELECT {} FROM {} e WHERE {}", commas([first, str(position), *ends]), table.relation, where
            )

        return separated(" UNION ALL ", (select(*each) for each in enumerate(tables)))

    def _look_up(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison], columns: Sequence[ColumnName]
    ) -> Scan | None:
        sql = raw("{} LIMIT {}", self._selection(tables, comparisons, columns), _MOST_LOOKED_UP)
        rows = self._budget.read(sql, len(tables))
        if rows is None:
            return None
        self._budget.pages += min(len(rows), self._budget.pages_of(tables))
        population, is_whole = self._budget.rows(tables), len(rows) < _MOST_LOOKED_UP
        return Scan(
            tables, max(population, len(rows)), len(rows), sorted(rows), len(rows), is_whole, by_index=True
        )

    def _sample(
        self, tables: Sequence[Table], comparisons: Sequence[Comparison], columns: Sequence[ColumnName]
    ) -> Scan | None:
        budget = self._budget
        share = budget.share_to_scan(tables)
        alone = comparisons if len(comparisons) > 1 else ()

        def select(position: int, table: Table) -> Sql:
            tests = [holds(table, self._ids, [comparison]) for comparison in comparisons]
            numbers = [raw("{} AS {}", self._number(table, column), column) for column in columns]
            named = [raw("{} AS t{}", test, at) for at, test in enumerate(tests)]
            passes = " AND ".join(f"t{at}" for at in range(len(tests))) or "true"
            lists = [f"array_agg({column}) FILTER (WHERE {passes})" for column in columns]
            counts = [f"count(*) FILTER (WHERE t{at})" for at in range(len(alone))]
            return raw(
                "SELECT {}, count(*), json_build_array({})::text, ARRAY[{}]::bigint[] "
                "FROM (SELECT {} FROM {} OFFSET 0) tested",
                position,
                commas(lists),
                commas(counts),
                commas([*numbers, *named]),
                budget.scanned(table, share),
            )

        sql = separated(" UNION ALL ", (select(*each) for each in enumerate(tables)))
        rows = budget.read(sql, budget.pages_of(tables) * share)
        if rows is None:
            return None
        found = sorted(each for position, _, lists, _ in rows for each in _elements(position, lists))
        seen = sum(row[1] for row in rows)
        population, planned = seen / share, budget.rows(tables)
        if share < 1 and (not seen or 1 / _STALE < planned / population < _STALE):
            population = planned  # it knows how full the other pages are
        passing = [sum(counts) for counts in zip(*(row[3] for row in rows), strict=True)]
        shares = tuple(count / max(1, seen) for count in (passing or [len(found)] * len(comparisons)))
        total = len(found) * population / max(1, seen)
        return Scan(tables, population, total, found, seen, is_whole=share == 1, shares=shares)


def _elements(position: int, lists: str) -> Iterator[tuple[int, ...]]:
    ids, *ends = (each or () for each in orjson.loads(lists))
    return zip(ids, [position] * len(ids), *ends, strict=True)


def only_probes(plan: RawPlan) -> bool:
    """Whether an index's condition narrows each table that the plan reads."""
    is_probe = "Relation Name" not in plan or "Index Cond" in plan
    return is_probe and all(map(only_probes, plan.get("Plans", ())))
