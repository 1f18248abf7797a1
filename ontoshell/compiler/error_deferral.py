"""Which expressions can raise an error, and which of them PostgreSQL would work out while it plans.

Planning ignores whether any row reaches `10 / $d`, so where none may, the constants are kept from it.
"""

from collections.abc import Mapping
from enum import Enum

from ontoshell.compiler.lookahead import SUBQUERIES
from ontoshell.compiler.terms import Term
from ontoshell.compiler.values.fragments import Fragment, Varies
from ontoshell.compiler.values.functions import is_volatile
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_aggregate, is_written_out, skim, variable_names

_ARITHMETIC = frozenset(["+", "-", "*", "/", "%", "^", "||"])
_TOTAL_FUNCTIONS = frozenset(["coalesce", "elementid", "exists", "id", "labels", "type"])


class Constants(Enum):
    PLANNED = "worked out by the planner, which estimates by their values"
    DEFERRED = "worked out when the first row needs them, if they can fail"
    HIDDEN = "read from subqueries, being the operands of one that is deferred"


def can_fail(part: s.Node) -> bool:
    match part:
        case s.Binary(operator) | s.Unary(operator):
            return operator in _ARITHMETIC
        case s.FunctionCall(name):
            return name not in _TOTAL_FUNCTIONS
    return isinstance(part, s.Subscript | s.Slice | s.ListComprehension | s.Quantifier | s.Reduce)


def at_risk(condition: s.Expression) -> set[str]:
    """The variables that have values for which the condition could raise an error."""
    parts = s.walk(
        condition, lambda part: not (can_fail(part) or isinstance(part, SUBQUERIES) or is_written_out(part))
    )
    return {name for part in parts if can_fail(part) for name in variable_names(part)}


def is_constant(expression: s.Expression, variables: Mapping[str, Term]) -> bool:
    """Whether no row has a part in it."""

    def varies(part: s.Node) -> bool:
        match part:
            case s.Variable(name):
                term = variables.get(name)
                return not isinstance(term, Fragment) or (term.varies is Varies.BY_ROW and not term.deferred)
            case s.FunctionCall(name):
                return is_volatile(name) or is_aggregate(part)
        return isinstance(part, (s.CountStar, *SUBQUERIES))

    return not any(map(varies, skim(expression)))


def must_wait(expression: s.Expression, variables: Mapping[str, Term]) -> bool:
    """A range is left alone, so that its elements need no list."""
    is_range = isinstance(expression, s.FunctionCall) and expression.name == "range"
    return can_fail(expression) and not is_range and is_constant(expression, variables)
