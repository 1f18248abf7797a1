"""The rows between two clauses: their SELECT, their variables, and the order that they are known to be in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping

from ontoshell.compiler.context import Context
from ontoshell.compiler.row_order import RowOrder
from ontoshell.compiler.terms import Term, lifted
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import StatementError
from ontoshell.sql.queries import Carry, Select
from ontoshell.sql.tree import Sql

_MOST_STAGES = 500  # Each nests the SQL one deeper, and PostgreSQL's stack is finite.


class Pipeline(ABC):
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
        self.order = RowOrder()
        self.kept: list[str] = []  # hidden variables: grouping and LIMIT work apart for each of their values
        self.index_orders: dict[Sql, Sql] = {}  # from a property in this SELECT to the sort key for it
        self.runs_for_each_row = False  # as a subquery that cannot become a join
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
        inner, self.query, self.index_orders = self.query, Select(), {}
        return self.query.nest(inner, self.context.alias("rows"))

    def wrap(self) -> Carry:
        """Like `enclose`, with the variables and the order carried over."""
        carry = self.enclose()
        self.variables = {name: lifted(term, carry) for name, term in self.variables.items()}
        self.order = self.order.lifted(carry)
        return carry
