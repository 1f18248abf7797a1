"""Where an extension's two-valued tests differ from Cypher's three-valued ones in a way that shows."""

from enum import Enum

from ontoshell.cypher import syntax as s

_REJECT_NULL = frozenset({"<", "<=", ">", ">=", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~"})


class Use(Enum):
    """What a condition is for, and so which wrong answer for null does no harm."""

    FILTER = "null counts as false"
    NEGATED = "null counts as true"
    VALUE = "null must stay null"

    @property
    def opposite(self) -> "Use":
        return {Use.FILTER: Use.NEGATED, Use.NEGATED: Use.FILTER}.get(self, Use.VALUE)


def present_if(condition: s.Expression | None, holds: bool, use: Use = Use.FILTER) -> frozenset[s.Expression]:
    """The expressions that can't be null where the condition is true or, without `holds`, false."""
    match condition:
        case s.IsNull(operand, negated) if negated == holds:
            return frozenset({operand})
        case s.FunctionCall("exists", (operand,)) if holds:
            return frozenset({operand})
        case s.Unary("NOT", operand):
            return present_if(operand, not holds, Use.VALUE)
        case s.Logical(operator, operands) if operator == ("AND" if holds else "OR"):
            return frozenset[s.Expression]().union(*(present_if(part, holds, use) for part in operands))
        case s.Binary(operator, left, right) if holds and use is Use.FILTER:
            if operator in _REJECT_NULL:
                return frozenset({left, right})
            if operator == "IN" or (
                operator == "=" and isinstance(right, s.Literal) and right.value is not None
            ):
                return frozenset({left})
    return frozenset()
