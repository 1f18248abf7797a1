"""Values in CREATE, MERGE, SET and a write's RETURN. The extension computes these apart from SQL, with floats
for all arithmetic, an empty string for null, and few functions. Only what is listed here passes.
"""

from collections.abc import Callable

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings import functions, suspects
from ontoshell.engines.ontological.misreadings.expressions import all_fields, path_as_ids
from ontoshell.engines.ontological.misreadings.grouping import check_grouping
from ontoshell.engines.ontological.misreadings.literals import check_literal
from ontoshell.engines.ontological.misreadings.operators import ARITHMETIC, RANGES, check_divisor
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import (
    ANY,
    BOOLEAN,
    FLOAT,
    HOPS,
    ID_LISTS,
    INTEGER,
    LIST,
    MAP,
    NUMBER,
    REPORTED,
    STRING,
    Form,
    Shape,
    either,
    field_of,
    in_words,
    item_of,
    of_values,
)

_EXACT_IN_A_FLOAT = 2**53


class Evaluator:
    """`fetch` gives a variable's property, or with no key all of it, as the write has left it so far."""

    def __init__(
        self, review: Review, fetch: Callable[[s.Variable, str | None, s.Expression], Shape]
    ) -> None:
        self._review = review
        self._fetch = fetch

    def value(self, node: s.Expression, use: Use = Use.VALUE) -> Shape:
        return self._review.narrowed(node, self._value(node, use))

    def _value(self, node: s.Expression, use: Use) -> Shape:
        review = self._review
        check_grouping(review, node)
        match node:
            case s.Literal(value):
                check_literal(review, node)
                if type(value) is int and value < 0:
                    return Shape(INTEGER, False, values=(float(value),), arrives=FLOAT)
                return of_values([value])
            case s.Parameter():
                return review.parameter(node, Form.NATIVE)
            case _ if id(node) in review.rebuilt:
                return Shape()
            case s.Variable():
                shape = self._fetch(node, None, node)
                if shape.kinds & ID_LISTS:
                    path_as_ids(review, node)
                return shape if review.shape_of(node) and not shape.kinds & ID_LISTS else REPORTED
            case s.Property(s.Variable() as variable, key):
                return self._fetch(variable, key, node)
            case s.Property(subject, key):
                return field_of(self.value(subject), key)
            case s.ListLiteral(items):
                return Shape(LIST, False, item=either([self._nested(item) for item in items]))
            case s.MapLiteral(entries):
                return Shape(MAP, False, fields={entry.key: self.value(entry.value) for entry in entries})
            case s.MapProjection(subject, entries, all_properties):
                fields = all_fields(review, self._fetch(subject, None, node)) if all_properties else {}
                self._underscored(node, fields.keys() - {entry.key for entry in entries})
                return Shape(MAP, False, fields=fields | {e.key: self.value(e.value) for e in entries})
            case s.Binary():
                return self._binary(node, use)
            case s.Unary("NOT", operand):
                return self._condition([operand], Use.VALUE)
            case s.Unary(_, operand):
                shape = self._number(operand)
                return Shape(shape.kinds, shape.nullable, arrives=FLOAT)
            case s.Logical(operator, operands):
                with review.assuming(present_if(node, operator == "AND", Use.VALUE)):
                    return self._condition(list(operands), Use.VALUE if operator == "XOR" else use)
            case s.IsNull(operand):
                self.value(operand)
                return Shape(BOOLEAN, False)
            case s.Case():
                return self._case(node)
            case s.ListComprehension(variable, source, where, projection):
                items_from = self._certain(source, self.value(source), None, "an empty list")
                with review.iterating(variable, item_of(items_from)):
                    if where:
                        self.value(where, Use.FILTER)
                    return Shape(LIST, False, item=self._nested(projection or variable)._replace(values=None))
            case s.FunctionCall():
                return self._call(node)
            case s.Subscript():
                return self._fault(node, f"In a write Ontological gives null for {review.quote(node)}.")
        review.unproven(node)
        return REPORTED

    def _fault(self, node: s.Expression, message: str, rewrite: str | None = None) -> Shape:
        fix = replacing(node, rewrite, f"Write {rewrite}"[:70]) if rewrite else None
        self._review.report("misread-value", node, message, fix)
        return REPORTED

    def _underscored(self, node: s.MapProjection, keys: set[str]) -> None:
        review = self._review
        for key in sorted(key for key in keys if key.startswith("_")):
            place = s.Property(node.subject, key)
            message = (
                f"In a write Ontological's .* leaves out {key}, as its name starts with an underscore. "
                f"List it too: {node.subject.name} {{.*, .{quote_name(key)}}}."
            )
            operand = place, self._fetch(node.subject, key, node)
            suspects.check(review, "misread-value", node, message, operand, suspects.ANY_VALUE)

    def _nested(self, node: s.Expression) -> Shape:
        shape = self.value(node)
        if shape.kinds == INTEGER and shape.arrives:
            message = f"In a write Ontological makes {self._review.quote(node)} a float."
            return self._fault(node, message, f"toInteger({self._review.source(node)})")
        return shape

    def _certain(
        self, node: s.Expression, shape: Shape, whole: s.Expression | None, stand_in: str = "an empty string"
    ) -> Shape:
        """The extension goes on with `stand_in` where Cypher's result is null."""
        review = self._review
        if not review.may_miss(node, shape):
            return shape._replace(nullable=False)
        message = (
            f"Where {review.quote(node)} is missing, Ontological goes on with {stand_in}; Cypher gives null."
        )
        fix = None
        if whole and shape.kinds:
            guarded = f"CASE WHEN {review.source(node)} IS NOT NULL THEN {review.source(whole)} END"
            fix = replacing(whole, guarded, "Keep a missing value missing")
        review.report("misread-value", node, message, fix)
        return shape._replace(nullable=False)

    def _both_certain(self, node: s.Binary, left: Shape, right: Shape) -> tuple[Shape, Shape]:
        return self._certain(node.left, left, node), self._certain(node.right, right, node)

    def _number(self, node: s.Expression) -> Shape:
        return self._as_number(node, self.value(node))

    def _as_number(self, node: s.Expression, shape: Shape) -> Shape:
        if not shape.kinds <= NUMBER:
            quote = self._review.quote(node)
            return self._fault(
                node, f"{quote} can be {in_words(shape.kinds)}, and Ontological would do sums with it."
            )
        if any(isinstance(value, int) and abs(value) > _EXACT_IN_A_FLOAT for value in shape.values or ()):
            return self._fault(
                node, "In a write Ontological computes in floats, which lose this number's last digits."
            )
        return shape

    def _condition(self, operands: list[s.Expression], use: Use) -> Shape:
        for operand in operands:
            shape = self.value(operand, use)
            if not shape.kinds <= BOOLEAN:
                self._review.unproven(operand)
            elif use is not Use.FILTER:
                self._certain(operand, shape, None, "false")
        return Shape(BOOLEAN, False)

    def _case(self, node: s.Case) -> Shape:
        subject = node.subject and self.value(node.subject)

        def test(condition: s.Expression) -> None:
            if subject:
                self._equal(condition, subject, self.value(condition))
            else:
                self._condition([condition], Use.FILTER)

        return either(self._review.results(node, test, self.value))._replace(values=None)

    def _binary(self, node: s.Binary, use: Use, *, truncated: bool = False) -> Shape:
        review, operator = self._review, node.operator
        if functions.is_in_milliseconds(node):
            return Shape(INTEGER, False, arrives=FLOAT)
        left, right = self.value(node.left), self.value(node.right)
        if operator == "||" or (operator == "+" and not left.kinds | right.kinds <= NUMBER):
            return self._joined(node, left, right)
        if operator in ARITHMETIC:
            check_divisor(review, node, right)
            if operator in ("/", "%") and right.values is None:
                message = (
                    f"Where {review.quote(node.right)} is 0, Ontological gives null, erasing a property. "
                    "Cypher fails or gives infinity."
                )
                suspects.check(review, "misread-number", node, message, (node.right, right), suspects.ZERO)
            if operator == "+":
                left, right = self._both_certain(node, left, right)
            kinds = self._as_number(node.left, left).kinds | self._as_number(node.right, right).kinds
            kinds = kinds if left.kinds and right.kinds else frozenset()
            if operator == "/" and kinds and left.kinds & right.kinds & INTEGER and not truncated:
                message = "In a write Ontological keeps the fraction when it divides integers."
                return self._fault(
                    node, message, f"toInteger({review.source(node)})" if kinds == INTEGER else None
                )
            meant = FLOAT if "FLOAT" in kinds or operator == "^" else kinds
            return Shape(meant, left.nullable or right.nullable, arrives=FLOAT if meant else None)
        if operator == "=~":
            return self._fault(node, "In a written value Ontological's =~ is always false.")
        if operator in RANGES:
            self._as_number(node.left, left)
            self._as_number(node.right, right)
        elif operator == "IN" and use is not Use.FILTER and item_of(right).nullable:
            return self._fault(node, "The list can hold null. Ontological's IN is then false, and not null.")
        elif operator in ("=", "<>", "IN"):
            self._equal(node, left, item_of(right) if operator == "IN" else right)
        elif not left.kinds | right.kinds <= STRING:
            review.unproven(node)
        # As a filter, these are false for a missing left side, as they should be.
        left_may_miss = use is Use.FILTER and operator in ("=", ">", ">=", "IN")
        if not left_may_miss:
            self._certain(node.left, left, node if use is Use.VALUE else None)
        self._certain(node.right, right, node if use is Use.VALUE else None)
        return Shape(BOOLEAN, False)

    def _equal(self, node: s.Expression, left: Shape, right: Shape) -> None:
        if left.seen_as & NUMBER and right.seen_as & NUMBER and len(left.seen_as | right.seen_as) > 1:
            message = (
                "In a write Ontological finds 2 and 2.0 unequal, and arithmetic gives floats. Use "
                "toInteger()."
            )
            rewrite = None
            if isinstance(node, s.Binary) and left.kinds == right.kinds == INTEGER and not right.arrives:
                source = self._review.source
                rewrite = f"toInteger({source(node.left)}) {node.operator} {source(node.right)}"
            self._fault(node, message, rewrite)
        elif left.nullable and right.nullable:
            self._fault(node, "In a write Ontological finds two missing values equal.")

    def _joined(self, node: s.Binary, left: Shape, right: Shape) -> Shape:
        source = self._review.source
        if not left.kinds | right.kinds <= STRING | INTEGER or left.arrives or right.arrives:
            kinds = in_words((left.kinds | right.kinds) - STRING)
            return self._fault(
                node, f"In a write Ontological's {node.operator} joins {kinds} as printed text."
            )
        left, right = self._both_certain(node, left, right)
        wordy = next((side for side in (left, right) if _never_a_number(side)), None)
        if wordy is None and node.operator == "+":
            message = (
                "In a write Ontological's + adds two strings that look like numbers, such as '020' and '555'."
            )
            return self._fault(node, message, f"{source(node.left)} || {source(node.right)}")
        # Joined to anything, such a part still keeps the whole from being a number.
        return Shape(STRING, False, item=wordy)

    def _through_a_float(self, node: s.FunctionCall, argument: s.Expression, shape: Shape) -> None:
        if shape.kinds & (STRING | ANY) or (shape.kinds == INTEGER and shape.values is None):
            message = (
                "In a write Ontological's toInteger() goes through a float: a number over 2⁵³ loses its last "
                "digits, 'NaN' and 'inf' become numbers, and digits among spaces become null."
            )
            suspects.check(
                self._review,
                "misread-number",
                node,
                message,
                (argument, shape),
                suspects.NO_FLOAT_INTEGER,
                hint_if_unknown=shape.kinds != INTEGER,
            )

    def _call(self, node: s.FunctionCall) -> Shape:
        review, name = self._review, node.name
        if name in ("timestamp", "datetime"):
            return functions.clock(review, node, probed=False)
        match name, node.arguments:
            case "coalesce", arguments:
                shapes = [self.value(argument) for argument in arguments]
                return either(shapes)._replace(nullable=all(shape.nullable for shape in shapes), values=None)
            case "tointeger" | "tofloat", (argument,):
                if name == "tointeger" and isinstance(argument, s.Binary):
                    check_grouping(review, argument)
                    shape = self._binary(argument, Use.VALUE, truncated=True)
                else:
                    shape = self.value(argument)
                if not shape.kinds <= STRING | ANY:
                    exact = shape.values if name == "tointeger" else None  # toFloat() is meant to round
                    self._as_number(argument, shape._replace(kinds=shape.kinds - STRING, values=exact))
                if name == "tointeger" and not isinstance(argument, s.Binary):
                    self._through_a_float(node, argument, shape)
                kinds = INTEGER if name == "tointeger" else FLOAT
                return Shape(
                    kinds if shape.kinds else shape.kinds, shape.nullable or not shape.kinds <= NUMBER
                )
            case "abs", (argument,):
                shape = self._number(argument)
                return Shape(shape.kinds, shape.nullable, arrives=FLOAT)
            case "toupper" | "upper" | "tolower" | "lower" | "trim" | "tostring", (argument,):
                shape = self._certain(argument, self.value(argument), node)
                printable = STRING | INTEGER | BOOLEAN | ANY if name == "tostring" else STRING
                if not shape.seen_as <= printable:
                    review.unproven(node)
                return Shape(STRING, False, values=functions.string_results(name, shape))
            case "size" | "length", (s.Variable() as variable,) if review.kinds_of(variable) == HOPS:
                return Shape(INTEGER, False)
            case "size", (argument,):
                return Shape(INTEGER, self.value(argument).nullable)
            case "id" | "elementid" | "type", (s.Variable() as variable,):
                return Shape(INTEGER if name == "id" else STRING, review.variable(variable).nullable)
            case "labels", (s.Variable() as variable,):
                if any(len(review.catalogue.lineage(label)) > 1 for label in review.variable(variable).types):
                    return self._fault(node, "In a write Ontological's labels() leaves out the supertypes.")
                return functions.STRING_LIST
            case "keys", (argument,):
                functions.keys_of_element(review, node, self.value(argument))
                return functions.STRING_LIST
            case "properties", (s.Variable() as variable,):
                rewrite = f"{review.source(variable)} {{.*}}"
                return self._fault(node, "In a write Ontological gives null for properties().", rewrite)
        message = (
            f"In a write Ontological gives null for {review.quote(node)}, so a property would be erased or "
            "unset."
        )
        return self._fault(node, message)


def _never_a_number(shape: Shape) -> bool:
    if shape.kinds != STRING or shape.values is None:
        return shape.kinds == STRING and shape.item is not None
    return all(
        isinstance(text, str) and set(text.lower()) - set("0123456789+-.einfatyn") for text in shape.values
    )
