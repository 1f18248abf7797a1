"""Operations that the extension gets right for all but a few values. They pass where none of those occurs.

A write is held only if its text, its parameters or the rows that it matches show such a value. Where one
merely may occur, the finding is a hint, so a script that runs rightly goes on running.
"""

import re

from ontoshell.cypher import syntax as s
from ontoshell.cypher.printer import to_cypher
from ontoshell.engines.guarding.nulls import Use
from ontoshell.engines.guarding.outline import reading_part
from ontoshell.engines.ontological.misreadings.evidence import Suspect
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import ELEMENT, UNKNOWN, Form, Shape
from ontoshell.model.findings import Fix

ANY_VALUE = Suspect("^")
ZERO = Suspect(r"^-?0(\.0*)?$")
# What a float can't stand in for: its own special words, digits among spaces, and numbers from about 2⁵³.
NO_FLOAT_INTEGER = Suspect(
    r"(?i)^[+-]?(nan|inf|infinity)$|^\s+[+-]?[0-9.]+\s*$|^[+-]?[0-9.]+\s+$"
    r"|^[+-]?0*([1-9][0-9]{16,}|9(0[1-9]|[1-9][0-9])[0-9]{13}|900[7-9][0-9]{12})$"
)
OTHER_SPACE_AT_AN_END = Suspect(r"^ *[\t\n\r\f\v]|[\t\n\r\f\v] *$")
LONGER_IN_UPPER_CASE = Suspect("[ßŉǰΐΰևẖ-ẚﬀ-ﬆ]")
SPECIAL_IN_LOWER_CASE = Suspect(r"İ|\wΣ(\W|$)")


def check(
    review: Review,
    code: str,
    place: s.Node,
    message: str,
    operand: tuple[s.Expression, Shape],
    suspect: Suspect,
    fix: Fix | None = None,
    *,
    use: Use = Use.VALUE,
    hint_if_unknown: bool = True,
) -> None:
    """`place` goes wrong for an operand that is `suspect`. `use` is that of `place`, if it is a condition."""
    node, shape = operand
    is_shown = False
    if shape.values is not None:
        try:
            if not (is_shown := any(map(suspect.fits, shape.values))):
                return
        except re.error:
            pass
    elif stored := _stored_property(review, node, shape):
        if not review.evidence.holds(review.tables(stored[0]), stored[1], suspect, thorough=review.write):
            return
        query = _matched_values(review, node, place, use)
        found = review.evidence.gives(query, review.parameters, suspect) if query else None
        if found is False:
            return
        is_shown = bool(found)
    elif not hint_if_unknown or not shape.kinds:
        return
    (review.report if is_shown and not review.is_conditional else review.hint)(code, place, message, fix)


def _stored_property(review: Review, node: s.Expression, shape: Shape) -> tuple[Shape, str] | None:
    """Unless the statement may have set it, which leaves it in the native form."""
    if (
        isinstance(node, s.Property)
        and isinstance(node.subject, s.Variable)
        and shape.form is not Form.NATIVE
    ):
        element = review.shape_of(node.subject) or UNKNOWN
        return (element, node.key) if element.within(ELEMENT) else None
    return None


def _matched_values(review: Review, node: s.Expression, place: s.Node, use: Use) -> str | None:
    """A read of the operand in the rows that a write reaches `place` with."""
    leading = reading_part(review.clauses)
    if not review.write or not leading:
        return None
    start, end = leading[0].span.start, leading[-1].span.end
    text = review.text[start:end]
    if place.span.start < end:
        if use is Use.VALUE:
            return None
        passing = "true" if use is Use.FILTER else "false"
        text = f"{review.text[start : place.span.start]} {passing} {review.text[place.span.end : end]}"
    return f"{text}\nRETURN {to_cypher(node)} AS x"
