"""Operators in a read, or in the reading part of a write, where they become SQL."""

import re

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.nulls import Use
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings.literals import string_literal
from ontoshell.engines.ontological.misreadings.regexes import check_regex
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    ANY,
    BOOLEAN,
    ELEMENT,
    FLOAT,
    INTEGER,
    LIST,
    MAP,
    NUMBER,
    STRING,
    Form,
    Shape,
    in_words,
    item_of,
)
from ontoshell.model.findings import Fix

RANGES = frozenset({"<", "<=", ">", ">="})
STRING_TESTS = frozenset({"STARTS WITH", "ENDS WITH", "CONTAINS", "=~"})
ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "^"})
CASTS = {INTEGER: "toInteger", FLOAT: "toFloat", NUMBER: "toFloat"}

# Text is the only way to write a date or a vector for the extension, so those conversions are meant.
_COMPARABLE = (NUMBER, STRING | {"DATE", "DATETIME", "VECTOR"}, LIST | {"VECTOR"})
_ORDERED_AS_TEXT = STRING | {"DATE", "DATETIME"}


def binary(review: Review, node: s.Binary, left: Shape, right: Shape, use: Use) -> Shape:
    nullable = left.nullable or right.nullable
    if node.operator in ARITHMETIC:
        return _arithmetic(review, node, left, right)
    if node.operator == "||":
        needs_string(review, node.left, left)
        needs_string(review, node.right, right)
        return Shape(STRING, nullable)
    if node.operator == "IN":
        _membership(review, node, left, right, use)
    elif node.operator in STRING_TESTS:
        _string_test(review, node, left, right, use)
    else:
        comparable(review, node, left, right)
        if node.operator not in RANGES:
            _equality(review, node, left, right, use)
        elif left.kinds & right.kinds & ELEMENT:
            message = f"Ontological compares the ids in {review.quote(node)}, where Cypher gives null."
            review.report("misread-id", node, f"{message} If you mean that, wrap both sides in id().")
        if left.form is right.form is Form.TEXT and (node.operator in RANGES or left.kinds & (FLOAT | LIST)):
            _compared_as_text(review, node, left, right)
    return Shape(BOOLEAN, nullable)


def keeps_type(review: Review, node: s.Expression, shape: Shape, verb: str) -> None:
    """The value is used as it stands, with nothing beside it that would give it its type back."""
    if shape.form is not Form.TEXT or shape.kinds <= _ORDERED_AS_TEXT:
        return
    probe = "parameter-text" if isinstance(node, s.Parameter) else None
    if isinstance(node, s.Property) and isinstance(node.subject, s.Variable):
        subject = review.shape_of(node.subject)
        probe = "carried-text" if subject and subject.form is Form.JSON else None
    effect = ", so that 100 comes before 9" if verb in ("sorts", "compares") and shape.kinds & NUMBER else ""
    review.report(
        "misread-text",
        node,
        f"Ontological {verb} {review.quote(node)} as text here, not as "
        f"{in_words(shape.kinds - STRING)}{effect}.",
        rewrites.wrapped(review, node, CASTS[shape.kinds]) if shape.kinds in CASTS else None,
        sure=verb == "looks for" and shape.within(NUMBER | BOOLEAN),  # it is then never found
        probe=probe,
    )


def _compared_as_text(review: Review, node: s.Binary, left: Shape, right: Shape) -> None:
    kinds = left.kinds | right.kinds
    if not left.kinds or not right.kinds or kinds <= _ORDERED_AS_TEXT:
        return
    fix = None
    if cast := CASTS.get(kinds):
        edits = (
            edit for side in (node.left, node.right) for edit in rewrites.wrapped(review, side, cast).edits
        )
        fix = Fix(f"Wrap both sides in {cast}()", tuple(edits))
    message = f"Ontological compares both sides of {review.quote(node)} as text, so that 100 is less than 9."
    review.report("misread-text", node, message, fix)


def needs_string(review: Review, node: s.Expression, shape: Shape) -> None:
    if shape.form is Form.JSON and shape.kinds & (STRING | ANY):
        message = (
            f"Ontological keeps the quotes of a string that WITH, UNWIND or a list hands on, so it sees "
            f'"a" for a in {review.quote(node)}. Hand on the node or a map, and take the property here.'
        )
        review.report("misread-text", node, message, probe="carried-quotes")
    elif not shape.kinds <= STRING | ANY:
        message = (
            f"{review.quote(node)} can be {in_words(shape.kinds - STRING)}. Ontological would use its "
            "printed form, which Cypher never does."
        )
        review.report("misread-cast", node, message)


def comparable(review: Review, node: s.Node, left: Shape, right: Shape) -> None:
    kinds = left.kinds | right.kinds
    if not left.kinds or not right.kinds or "ANY" in kinds or len(kinds) == 1:
        return
    if not any(kinds <= group for group in _COMPARABLE):
        message = (
            f"{review.quote(node)} compares {in_words(left.kinds)} with {in_words(right.kinds)}. Cypher "
            "never finds those equal; Ontological converts one side, so that '30' equals 30, or fails."
        )
        review.report("misread-cast", node, message)


def _equality(review: Review, node: s.Binary, left: Shape, right: Shape, use: Use) -> None:
    """The extension takes null for one more value: equal to itself, and different from all else."""
    is_equal = node.operator == "="
    only_if_both = use is (Use.FILTER if is_equal else Use.NEGATED)
    if only_if_both and not (left.nullable and right.nullable):
        return
    sides = [
        side
        for side, shape in ((node.left, left), (node.right, right))
        if shape.nullable and (not shape.kinds or review.may_miss(side, shape))
    ]
    if len(sides) < (2 if only_if_both else 1):
        return
    when = "both sides are" if only_if_both else f"{review.quote(sides[0])} is"
    answer = "true" if is_equal == only_if_both else "false"
    message = (
        f"On Ontological {review.quote(node)} is {answer} when {when} null or missing. In Cypher it is null."
    )
    fix = None
    if s.Literal(None) in sides:
        message += " To test for null, write IS NULL or IS NOT NULL."
    elif use is not Use.VALUE:
        test = "IS NOT NULL AND" if use is Use.FILTER else "IS NULL OR"
        guards = "".join(f"{review.source(side)} {test} " for side in sides[: 1 if only_if_both else 2])
        fix = replacing(node, f"({guards}{review.source(node)})", "Leave out missing values")
    review.report(
        "misread-null", node, message, fix, probe="null-equality" if only_if_both else "null-inequality"
    )


def _membership(review: Review, node: s.Binary, left: Shape, right: Shape, use: Use) -> None:
    keeps_type(review, node.left, left, "looks for")
    item = item_of(right)
    if left.kinds & ELEMENT:
        message = (
            f"Ontological never finds a node or relationship in a list, so {review.quote(node)} is always "
            "false. Compare ids."
        )
        review.report(
            "misread-id", node, message, rewrites.by_ids(review, node), sure=True, probe="element-in"
        )
    elif left.kinds & (LIST | MAP) or not right.kinds <= LIST | ANY:
        message = (
            f"Ontological tests {review.quote(node)} by containment, so a part of the list matches too, and "
            "no map does."
        )
        review.report("misread-cast", node, message)
    elif item.nullable and (use is not Use.FILTER or (left.hollow and left.nullable)):
        message = (
            f"The list can hold null. Ontological then makes {review.quote(node)} true or false, not null."
        )
        review.report("misread-null", node, message, probe="null-in")
    elif item.values == () and right.kinds and left.nullable and use is not Use.FILTER:
        message = (
            f"The list is empty. Ontological makes {review.quote(node)} null for a missing value, not false."
        )
        review.report("misread-null", node, message)


def _string_test(review: Review, node: s.Binary, left: Shape, right: Shape, use: Use) -> None:
    needs_string(review, node.left, left)
    needs_string(review, node.right, right)
    texts = None if right.values is None else [value for value in right.values if isinstance(value, str)]
    written = node.right.value if isinstance(node.right, s.Literal) else None
    if node.operator == "=~":
        check_regex(review, node, left, right, use)
    elif node.operator != "CONTAINS" and (texts is None or any(re.search(r"[_%\\]", text) for text in texts)):
        message = (
            f"Ontological's {node.operator} takes _ and % in {review.quote(node.right)} for wildcards, and a "
            "backslash for an escape, so other strings match too."
        )
        fix = _without_wildcards(review, node, written, use) if isinstance(written, str) else None
        review.report("misread-wildcard", node, message, fix, probe="wildcard")


def _without_wildcards(review: Review, node: s.Binary, text: str, use: Use) -> Fix:
    subject = review.source(node.left)
    if node.operator == "STARTS WITH":
        test = f"= {string_literal(text)}" if use is Use.FILTER else f"IN [{string_literal(text)}]"
        return replacing(node, f"substring({subject}, 0, {len(text)}) {test}", "Compare the start itself")
    pattern = string_literal(f"(?s)^(?:.*{re.escape(text)})$")
    return replacing(node, f"{subject} =~ {pattern}", "Use a regular expression")


def _arithmetic(review: Review, node: s.Binary, left: Shape, right: Shape) -> Shape:
    kinds = left.kinds | right.kinds
    nullable = left.nullable or right.nullable
    check_divisor(review, node, right)
    if node.operator == "/":
        _division(review, node, left, right)
    if not kinds <= NUMBER:
        if kinds & (STRING | LIST | ELEMENT):
            review.unproven(node)
        return Shape(nullable=nullable)
    if "FLOAT" in kinds or node.operator == "^":
        return Shape(FLOAT, nullable, arrives=NUMBER)
    decimal = node.operator == "%" or Form.DECIMAL in (left.form, right.form)
    return Shape(INTEGER, nullable, Form.DECIMAL if decimal else Form.NATIVE)


def check_divisor(review: Review, node: s.Binary, divisor: Shape) -> None:
    if node.operator in ("/", "%") and 0 in (divisor.values or ()):
        message = "Ontological gives null for a division by zero, where Cypher fails or gives infinity."
        review.report("misread-number", node, message)


def _division(review: Review, node: s.Binary, left: Shape, right: Shape) -> None:
    for side, shape, other_side, other in (
        (node.left, left, node.right, right),
        (node.right, right, node.left, left),
    ):
        if shape.form is Form.DECIMAL and other.kinds == INTEGER:
            message = (
                f"Ontological holds {review.quote(side)} as a decimal, so this division keeps its fraction."
            )
            review.report("misread-number", node, message, rewrites.wrapped(review, side, "toInteger"))
        elif (
            shape.kinds & FLOAT
            and shape.form is Form.JSON
            and (other.kinds, other.form) == (INTEGER, Form.TYPED)
        ):
            message = (
                f"Ontological reads {review.quote(side)} as an integer here, so the fraction is cut off."
            )
            fix = replacing(node, _both_as_floats(review, node), "Divide floats")
            review.report("misread-number", other_side, message, fix, probe="carried-float")


def _both_as_floats(review: Review, node: s.Binary) -> str:
    return f"toFloat({review.source(node.left)}) / toFloat({review.source(node.right)})"
