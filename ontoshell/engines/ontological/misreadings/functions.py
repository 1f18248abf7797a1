"""Functions in a read, or in the reading part of a write, where they become SQL."""

from collections.abc import Callable

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding import rewrites
from ontoshell.engines.guarding.rewrites import enclosed, properties_only, rebuilt, replacing
from ontoshell.engines.ontological.misreadings import suspects
from ontoshell.engines.ontological.misreadings.evidence import Suspect
from ontoshell.engines.ontological.misreadings.operators import keeps_type, needs_string
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    BOOLEAN,
    DATETIME,
    ELEMENT,
    FLOAT,
    ID_LISTS,
    INTEGER,
    LIST,
    NUMBER,
    REPORTED,
    STRING,
    UNKNOWN,
    Form,
    Shape,
    either,
)
from ontoshell.model.values import Value

STRING_LIST = Shape(LIST, False, Form.JSON, item=Shape(STRING, False))
_OF_STRINGS = frozenset({"toupper", "upper", "tolower", "lower", "trim", "replace", "substring", "split"})
_WHOLE_FLOATS = frozenset({"floor", "ceil", "round"})
_FAITHFUL = {
    **dict.fromkeys(("id", "size", "length"), INTEGER),
    **dict.fromkeys(("elementid", "type"), STRING),
    **dict.fromkeys(("tofloat", "sqrt", "rand", "floor", "ceil", "avg", "stdev"), FLOAT),
    **dict.fromkeys(("vector.similarity", "similarity", "vector.distance", "vector.l2"), FLOAT),
}
# In a read they are PostgreSQL's, and in a written value Cypher's. MERGE seeks by one and stores the other.
_OF_ONE_STRING: dict[str, tuple[Callable[[str], str], Suspect, str]] = {
    "trim": (str.strip, suspects.OTHER_SPACE_AT_AN_END, "leaves tabs and line ends"),
    **dict.fromkeys(
        ("toupper", "upper"), (str.upper, suspects.LONGER_IN_UPPER_CASE, "leaves ß and ligatures")
    ),
    **dict.fromkeys(
        ("tolower", "lower"), (str.lower, suspects.SPECIAL_IN_LOWER_CASE, "gets İ and a final Σ wrong")
    ),
}


def call(review: Review, node: s.FunctionCall, arguments: list[Shape]) -> Shape:
    name = node.name
    nullable = any(shape.nullable for shape in arguments)
    if name == "stdev":
        _deviation(review, node)
    if name in _FAITHFUL:
        kinds = _FAITHFUL[name]
        return Shape(kinds, nullable or name in ("avg", "stdev"), arrives=NUMBER if kinds == FLOAT else None)
    if name in ("timestamp", "datetime"):
        return clock(review, node, probed=True)
    if not arguments:
        review.unproven(node)
        return UNKNOWN
    first, shape = node.arguments[0], arguments[0]
    if name in _OF_STRINGS:
        strings = 1 if name == "substring" else len(arguments)
        for argument, argument_shape in zip(node.arguments[:strings], arguments, strict=False):
            needs_string(review, argument, argument_shape)
        _string_arguments(review, node, arguments)
        if name == "split":
            return STRING_LIST._replace(nullable=nullable)
        return Shape(STRING, nullable, values=string_results(name, shape))
    match name:
        case "count" | "exists":
            tests_null(review, first, shape)
            return Shape(INTEGER if name == "count" else BOOLEAN, False)
        case "collect":
            tests_null(review, first, shape)
            keeps_type(review, first, shape, "collects")
            return Shape(LIST, False, Form.JSON, item=shape._replace(values=None))
        case "min" | "max":
            keeps_type(review, first, shape, "compares")
            return Shape(shape.kinds)
        case "sum" | "abs":
            decimal = shape.kinds == INTEGER and (name == "sum" or shape.form is Form.DECIMAL)
            return Shape(shape.kinds, nullable, Form.DECIMAL if decimal else Form.NATIVE)
        case "coalesce":
            for argument, argument_shape in zip(node.arguments[:-1], arguments, strict=False):
                tests_null(review, argument, argument_shape)
            return one_of(arguments, casts=True)._replace(nullable=all(shape.nullable for shape in arguments))
        case "tostring":
            if shape.form is Form.JSON and shape.kinds & STRING:
                needs_string(review, first, shape)
            elif shape.kinds & FLOAT:
                review.report("misread-number", node, "Ontological's toString() gives '2' for 2.0.")
            return Shape(STRING, nullable)
        case "tointeger":
            if shape.kinds & FLOAT and not (
                isinstance(first, s.FunctionCall) and first.name in _WHOLE_FLOATS
            ):
                fix = rebuilt(
                    review,
                    "Use floor(), right unless it is negative",
                    first,
                    s.FunctionCall("floor", (first,)),
                )
                message = "Here Ontological's toInteger() rounds, so that 2.7 gives 3 and not 2."
                review.report("misread-number", node, message, fix, probe="to-integer")
            return Shape(INTEGER, nullable, values=shape.values if shape.kinds == INTEGER else None)
        case "round":
            _precision(review, node)
            return Shape(FLOAT, nullable, arrives=NUMBER)
        case "labels" | "keys":
            needs_a_match(review, node, shape)
            if name == "keys":
                keys_of_element(review, node, shape)
            return STRING_LIST._replace(nullable=nullable)
    review.unproven(node)
    return UNKNOWN


def string_results(name: str, argument: Shape) -> tuple[Value, ...] | None:
    if name not in _OF_ONE_STRING or argument.values is None:
        return None
    return tuple(_OF_ONE_STRING[name][0](each) if isinstance(each, str) else None for each in argument.values)


def _string_arguments(review: Review, node: s.FunctionCall, arguments: list[Shape]) -> None:
    if node.name in _OF_ONE_STRING:
        _, suspect, fault = _OF_ONE_STRING[node.name]
        message = f"In a read, a filter or MERGE's search, Ontological's {review.quote(node)} {fault}."
        operand = node.arguments[0], arguments[0]
        suspects.check(review, "misread-text", node, message, operand, suspect, hint_if_unknown=False)
    elif node.name in ("split", "replace") and arguments[1:] and "" in (arguments[1].values or ()):
        message = f"With an empty string to look for, Ontological's {node.name}() leaves the text whole."
        review.report("misread-text", node, message, sure=arguments[1].values == ("",))


def _deviation(review: Review, node: s.FunctionCall) -> None:
    fault = "ignores DISTINCT, and gives" if node.distinct else "gives"
    review.hint("misread-number", node, f"Ontological's stDev() {fault} null instead of 0 for one value.")


def one_of(branches: list[Shape], *, casts: bool) -> Shape:
    """CASE or coalesce(): SQL gives all branches one type. Only coalesce() `casts` text to a typed one's."""
    shape = either(branches)._replace(values=None)
    forms = {branch.form for branch in branches if branch.kinds}
    if Form.TEXT in forms and not (
        casts and any(b.form is Form.TYPED and b.kinds != STRING for b in branches)
    ):
        return shape._replace(form=Form.TEXT)
    return shape._replace(
        form=next((form for form in (Form.JSON, Form.DECIMAL) if form in forms), Form.NATIVE)
    )


def tests_null(review: Review, node: s.Expression, shape: Shape) -> None:
    if not shape.hollow:
        return
    if shape.kinds & ELEMENT:
        message = (
            f"Where OPTIONAL MATCH finds no {review.quote(node)}, Ontological gives an empty map, which is "
            f"counted, collected and not null. id({review.quote(node)}) is null there."
        )
        review.report("misread-optional", node, message, rewrites.wrapped(review, node, "id"))
    else:
        message = f"To Ontological a null that {review.quote(node)} takes from a list is not null."
        review.report("misread-null", node, message, probe="null-item")


def needs_a_match(review: Review, node: s.Node, subject: Shape) -> None:
    if subject.nullable and subject.kinds & (ELEMENT | ID_LISTS):
        message = (
            f"Where OPTIONAL MATCH finds nothing, Ontological goes on with {review.quote(node)} as if it had "
            "found something empty. In Cypher it is null."
        )
        review.report("misread-optional", node, message)


def keys_of_element(review: Review, node: s.FunctionCall, shape: Shape) -> None:
    if shape.kinds & ELEMENT:
        subject = node.arguments[0]
        fix = properties_only(review, subject, "Take the properties only")
        review.report("misread-id", node, "Ontological's keys() lists _id and _type too.", fix, sure=True)


def clock(review: Review, node: s.FunctionCall, *, probed: bool) -> Shape:
    """A probe speaks for reads only: written values are computed by other code."""
    probe = node.name if probed else None
    if node.name == "timestamp":
        fix = replacing(node, "toInteger(timestamp() * 1000)", "Turn it into milliseconds")
        message = "Ontological's timestamp() counts seconds, not milliseconds."
        review.report("misread-time", node, message, fix, sure=True, probe=probe)
        return Shape(INTEGER, False)
    if node.arguments:
        message = "Ontological's datetime() ignores its argument, and gives the present moment."
        review.report("misread-time", node, message, sure=True, probe=probe)
        if not probed:
            return REPORTED
    return Shape(DATETIME, False)


def is_in_milliseconds(node: s.Expression) -> bool:
    """`timestamp() * 1000` is written by someone who knows."""
    factors = (node.left, node.right) if isinstance(node, s.Binary) and node.operator == "*" else ()
    return s.Literal(1000) in factors and s.FunctionCall("timestamp", ()) in factors


def _precision(review: Review, node: s.FunctionCall) -> None:
    if len(node.arguments) == 1:
        return
    fix = None
    match node.arguments:
        case value, s.Literal(int(places)) if 0 <= places <= 15:
            scale = s.Literal(10**places)
            rounded = s.FunctionCall("round", (s.Binary("*", enclosed(value), scale),))
            fix = rebuilt(review, "Scale, round and scale back", node, s.Binary("/", rounded, scale))
    message = "Ontological's round() ignores the number of places, and gives a whole number."
    review.report("misread-number", node, message, fix, sure=True, probe="round")
