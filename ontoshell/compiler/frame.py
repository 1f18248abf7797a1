"""The rows between two clauses: their SELECT, their variables, and the order that they are known to be in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ontoshell.compiler.context import Context
from ontoshell.compiler.select import Carry, Select, carried
from ontoshell.compiler.terms import Term, lifted
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen

_MOST_STAGES = 500  # Each nests the SQL one deeper, and PostgreSQL's stack is finite.


@frozen
class Key:
    sql: Callable[[], str]
    descending: bool = False
    counts: bool = False  # an ascending integer, of which `min` can be taken
    few: bool = False  # a tie with so few values that sorting on it costs little

    @staticmethod
    def of(sql: str, descending: bool = False) -> Key:
        return Key(lambda: sql, descending)

    @staticmethod
    def position(sql: str) -> Key:
        return Key(lambda: sql, counts=True)

    def item(self) -> str:
        return f"{self.sql()} DESC" if self.descending else self.sql()

    def lifted(self, carry: Carry) -> Key:
        return replace(self, sql=carried(self.sql, carry))


@frozen
class Order:
    """SQL keeps no order from one step to the next, so it is carried as keys and applied where it shows.

    `keys` come from ORDER BY and UNWIND. `ties` tell apart the rows of a MATCH, which have no order of their
    own. They are sorted on only if a list was unwound under them, to keep each row's elements together.
    """

    keys: tuple[Key, ...] = ()
    ties: tuple[Key, ...] = ()
    ordered_within_ties: bool = False

    def then_unordered(self, ties: Iterable[Key]) -> Order:
        return replace(self, ties=(*self.ties, *ties))

    def then(self, inner: Order) -> Order:
        """The order once each row has become several, which are in the order `inner`."""
        if not self.ties or (inner.keys and all(tie.few for tie in self.ties)):
            return replace(inner, keys=(*self.keys, *self.ties, *inner.keys))
        within = self.ordered_within_ties or inner.ordered_within_ties or bool(inner.keys)
        return Order(self.keys, (*self.ties, *inner.keys, *inner.ties), within)

    def firm_items(self) -> list[str]:
        """Enough for rows that are only passed on, which come in the order of their ties unasked."""
        return [key.item() for key in self.keys]

    def items(self) -> list[str]:
        return [key.item() for key in (*self.keys, *(self.ties if self.ordered_within_ties else ()))]

    def rank(self, partition: Iterable[str] = ()) -> str:
        window = [
            f"{keyword} {items}"
            for keyword, each in (("PARTITION BY", partition), ("ORDER BY", self.items()))
            if (items := ", ".join(each))
        ]
        return f"row_number() OVER ({' '.join(window)})"

    def lifted(self, carry: Carry) -> Order:
        keys, ties = (tuple(key.lifted(carry) for key in each) for each in (self.keys, self.ties))
        return Order(keys, ties, self.ordered_within_ties)


class Frame(ABC):
    """`outer` are the variables of the query around a subquery, which no WITH hides.

    `anchors` is None outside a subquery, and else the aliases of the rows that it is evaluated for.
    """

    def __init__(
        self,
        context: Context,
        outer: Mapping[str, Term] | None = None,
        anchors: tuple[str, ...] | None = None,
    ) -> None:
        self.context = context
        self.query = Select()
        self.variables: dict[str, Term] = {}
        self.outer = dict(outer or {})
        self.anchors = anchors
        self.order = Order()
        self.kept: list[str] = []  # hidden variables: grouping and LIMIT work apart for each of their values
        self._depth = 0

    @property
    def visible(self) -> Mapping[str, Term]:
        return {**self.outer, **self.variables} if self.outer else self.variables

    @abstractmethod
    def subquery(self, expression: s.Expression, outer: Mapping[str, Term], anchors: tuple[str, ...]) -> Term:
        """An expression that holds patterns or clauses."""

    def enclose(self) -> Carry:
        """Start a new SELECT around the present one. The caller carries over what is to be seen there."""
        self._depth += 1
        if self._depth > _MOST_STAGES:
            raise StatementError(
                f"The query has over {_MOST_STAGES:,} steps that compute, aggregate or limit. Split it.",
                kind="TooLarge",
            )
        inner, self.query = self.query, Select()
        return self.query.nest(inner, self.context.alias("rows"))

    def wrap(self) -> Carry:
        """Like `enclose`, with the variables and the order carried over."""
        carry = self.enclose()
        self.variables = {name: lifted(term, carry) for name, term in self.variables.items()}
        self.order = self.order.lifted(carry)
        return carry
