"""The order of rows. SQL keeps none between subqueries, so keys carry it to where it shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Carry, carried
from ontoshell.sql.tree import Sql, commas, raw, separated


@frozen
class OrderKey:
    sql: Callable[[], Sql]
    descending: bool = False
    is_position: bool = False  # an ascending integer, of which `min` can be taken
    has_few_values: bool = False  # so that sorting on it costs little

    @staticmethod
    def of(sql: Sql, descending: bool = False) -> OrderKey:
        return OrderKey(lambda: sql, descending)

    @staticmethod
    def position(sql: Sql) -> OrderKey:
        return OrderKey(lambda: sql, is_position=True)

    def item(self) -> Sql:
        return raw("{} DESC", self.sql()) if self.descending else self.sql()

    def lifted(self, carry: Carry) -> OrderKey:
        return OrderKey(carried(self.sql, carry), self.descending, self.is_position, self.has_few_values)


@frozen
class RowOrder:
    """`keys` come from ORDER BY and UNWIND. With neither keys nor ties there is at most one row.

    `ties` tell apart the rows of a MATCH, which have no order of their own. They are sorted on only if a list
    was unwound under them, to keep each row's elements together.
    """

    keys: tuple[OrderKey, ...] = ()
    ties: tuple[OrderKey, ...] = ()
    ordered_within_ties: bool = False
    presorted: bool = False  # The rows come in this order unasked, though the planner doesn't know it.

    def then_unordered(self, ties: Iterable[OrderKey]) -> RowOrder:
        return RowOrder(self.keys, (*self.ties, *ties), self.ordered_within_ties)

    def then(self, inner: RowOrder) -> RowOrder:
        """The order once each row has become several, which are in the order `inner`."""
        if not self.ties or (inner.keys and all(tie.has_few_values for tie in self.ties)):
            return RowOrder((*self.keys, *self.ties, *inner.keys), inner.ties, inner.ordered_within_ties)
        within = self.ordered_within_ties or inner.ordered_within_ties or bool(inner.keys)
        return RowOrder(self.keys, (*self.ties, *inner.keys, *inner.ties), within)

    def output_items(self) -> list[Sql]:
        """ORDER BY for rows that are only passed on, which come in the order of their ties unasked."""
        return [] if self.presorted else [key.item() for key in self.keys]

    def items(self) -> list[Sql]:
        return [key.item() for key in (*self.keys, *(self.ties if self.ordered_within_ties else ()))]

    def rank(self, partition: Sequence[Sql] = ()) -> Sql:
        items = [] if self.presorted and not partition else self.items()
        clauses = (("PARTITION BY", partition), ("ORDER BY", items))
        window = (raw("{} {}", keyword, commas(each)) for keyword, each in clauses if each)
        return raw("row_number() OVER ({})", separated(" ", window))

    def lifted(self, carry: Carry) -> RowOrder:
        keys, ties = (tuple(key.lifted(carry) for key in each) for each in (self.keys, self.ties))
        return replace(self, keys=keys, ties=ties)
