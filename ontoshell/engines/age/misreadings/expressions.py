"""Operators and functions that AGE gives another meaning, always or for certain values."""

import re
from collections.abc import Callable
from dataclasses import replace

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.engines.age.agtype import UNLABELLED
from ontoshell.engines.age.crashes import STRING_TESTS
from ontoshell.engines.age.misreadings.state import Review, items_of
from ontoshell.engines.guarding.nulls import Use, present_if
from ontoshell.engines.guarding.rewrites import enclosed, rebuilt, wrapped
from ontoshell.model.findings import Fix
from ontoshell.model.values import Value

_ORDERINGS = ("<", "<=", ">", ">=")
_ARITHMETIC = ("+", "-", "*", "/", "%", "^", "||")
_GIVE_TEXT = (
    "trim",
    "ltrim",
    "rtrim",
    "toupper",
    "tolower",
    "reverse",
    "replace",
    "left",
    "right",
    "substring",
)
_NULLS_INSIDE = "AGE compares the nulls inside lists and maps as if they were values."
_ATOM = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]", re.DOTALL)
_GROUP = re.compile(r"\([^()]*\)")
_JAVA_ONLY = re.compile(r"\\[bBpPQhHRzZG]|\(\?[<>]|[*+?}]\+|&&")
_REGEX_SIGNS = re.compile(r"[.^$*+?()\[\]{}|\\]")


def _text(test: Callable[[str], object]) -> Callable[[Value], bool]:
    return lambda value: isinstance(value, str) and bool(test(value))


_BYTES = ("misread-text", _text(lambda text: not text.isascii()), "counts a string's UTF-8 bytes", None)
_CASE = (
    "misread-text",
    _text(lambda text: any(c.lower() != c.upper() and not c.isascii() for c in text)),
    "changes only ASCII letters",
    None,
)
_TRIM = (
    "misread-text",
    _text(lambda text: text.strip() != text.strip(" ")),
    "leaves tabs and line ends",
    None,
)
# The code, the arguments that it goes wrong for, what it then does, and the releases if not all.
_FUNCTIONS: dict[str, tuple[str, Callable[[Value], bool], str, str | None]] = {
    "size": _BYTES,
    **dict.fromkeys(("toupper", "tolower"), _CASE),
    **dict.fromkeys(("trim", "ltrim", "rtrim"), _TRIM),
    "tointeger": ("misread-cast", _text(lambda text: not text.strip()), "gives 0 for an empty string", None),
    "tostring": ("misread-cast", lambda v: isinstance(v, float), "drops the .0 of a whole float", None),
    "round": (
        "misread-number",
        lambda v: isinstance(v, float) and v < 0 and v % 1 == 0.5,
        "rounds -2.5 to -3",
        None,
    ),
    "tail": (
        "misread-null",
        lambda v: isinstance(v, list) and len(v) < 2,
        "gives null in place of []",
        "old",
    ),
}


def check(review: Review, node: s.Node, use: Use = Use.VALUE) -> None:
    """An expression and all inside it, or the expressions in any other part of a statement."""
    if isinstance(node, s.Literal) or (isinstance(node, s.ListLiteral) and facts.is_written_out(node)):
        return
    outer = review.present
    if isinstance(node, s.Logical) and node.operator == "AND" and use is Use.FILTER:
        review.present |= present_if(
            replace(node, operands=tuple(filter(_is_null_test, node.operands))), True
        )
    _check_one(review, node, use)
    inner = Use.VALUE
    if isinstance(node, s.Logical) and node.operator != "XOR":
        inner = use
    elif isinstance(node, s.Unary) and node.operator == "NOT":
        inner = use.opposite
    for child in s.children(node):
        check(review, child, inner)
    review.present = outer


def _is_null_test(node: s.Expression) -> bool:
    return isinstance(node, s.IsNull)


def _check_one(review: Review, node: s.Node, use: Use) -> None:
    match node:
        case s.Binary():
            _binary(review, node, use)
        case s.Logical("XOR", operands):
            for each in operands:
                is_and = isinstance(each, s.Logical) and each.operator == "AND"
                if is_and and not each.parentheses:
                    _precedence(review, each, "XOR binds tighter than AND")
        case s.IsNull(s.Binary(operator) as operand) if operator in _ARITHMETIC and not operand.parentheses:
            _precedence(review, operand, f"IS NULL binds tighter than {operator}")
        case s.FunctionCall():
            _function(review, node)
        case s.Slice(_, start, end) if any(None in review.values(b) for b in (start, end) if b):
            review.report("misread-null", node, "AGE takes a null bound of a slice for no bound.")
        case s.ListComprehension(_, source) | s.Quantifier(_, _, source) if _may_be_null(review, source):
            message = f"Where {review.quote(source)} is null, AGE takes it for a list. Filter those rows out."
            review.report("misread-null", node, message)
        case s.Reduce(source=source) if None in (*review.values(source), *items_of(review.values(source))):
            review.report("misread-null", node, "AGE's reduce() does not give null for a null in its list.")
        case s.Quantifier(_, _, _, where) if None in review.values(where):
            review.report("misread-null", node, "AGE does not give null where this condition is null.")
        case s.MapProjection(_, entries) if any(None in review.values(each.value) for each in entries):
            review.report("misread-null", node, "AGE leaves missing properties out. Write the map out.")
        case s.MapLiteral(entries) if any(None in review.values(each.value) for each in entries):
            review.report("misread-null", node, "AGE leaves a key out if its value is null.", probe="old")
        case s.Case(s.Expression() as subject, branches):
            for branch in branches:
                _equality(review, node, subject, branch.condition)


def _may_be_null(review: Review, expression: s.Expression) -> bool:
    return None in review.values(expression)


def _precedence(review: Review, part: s.Expression, fact: str) -> None:
    fix = rebuilt(review, "Add parentheses", part, enclosed(part))
    review.report("misread-precedence", part, f"On AGE, {fact}.", fix, sure=True)


def _kinds(values: list[Value]) -> set[type]:
    return {float if type(each) is int else type(each) for each in values if each is not None}


def _holds_null(value: Value) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(item is None or _holds_null(item) for item in items)


def _binary(review: Review, node: s.Binary, use: Use) -> None:
    operator, left, right = node.operator, node.left, node.right
    if operator in (*STRING_TESTS, "=~", "IN"):
        for side in (left, right):
            if isinstance(side, s.Binary) and side.operator in _ARITHMETIC and not side.parentheses:
                _precedence(review, side, f"{operator} binds tighter than {side.operator}")
    if operator in _ORDERINGS:
        kinds = _kinds(review.values(left)), _kinds(review.values(right))
        if all(kinds) and len(kinds[0] | kinds[1]) > 1:
            message = "This compares values of different types. Cypher gives null, but AGE orders them."
            review.report("misread-comparison", node, message)
        _indexed_bound(review, node, use)
        _equality(review, node, left, right)
    elif operator in ("=", "<>"):
        _equality(review, node, left, right)
    elif operator == "IN":
        _membership(review, node, use)
    elif operator in STRING_TESTS:
        if _kinds(review.values(left) + review.values(right)) - {str} and use is not Use.FILTER:
            message = f"AGE's {operator} gives false, not null, for a value that is not a string."
            review.report("misread-null", node, message, probe="new")
    elif operator == "=~":
        _regex(review, node)
    elif operator == "||":
        if _kinds(review.values(left) + review.values(right)) != {list}:
            fix = rebuilt(review, "Write +", node, replace(node, operator="+"))
            review.report("misread-text", node, "AGE's || makes a list of two strings.", fix, sure=True)
    elif operator == "+" and (number := _joined_integer(review, node)):
        message = "AGE joins only the lowest byte of an integer to a string: 2020 becomes -28."
        review.report("misread-text", node, message, wrapped(review, number, "toString"), sure=True)
    elif operator in ("+", "-", "*") and _may_overflow(review, node):
        review.report("misread-number", node, "AGE's integers wrap around where they overflow.")


def _indexed_bound(review: Review, node: s.Binary, use: Use) -> None:
    """AGE's operator class swaps `>` and `>=`. The planner makes `>=` of `NOT <` too."""
    if use is Use.FILTER and node.operator in (">=", "<="):
        greater = node.left if node.operator == ">=" else node.right
        operators = node.operator[0], "="
    elif use.opposite is Use.FILTER and node.operator in ("<", ">"):
        greater = node.left if node.operator == "<" else node.right
        operators = f"{node.operator}=", "<>"
    else:
        return
    if not (isinstance(greater, s.Property) and review.is_element(greater.subject)):
        return
    indexes = (index for label in review.tables_of(greater.subject) for index in label.indexes)
    if any(greater.key in index.properties for index in indexes):
        tests = tuple(s.Binary(each, node.left, node.right) for each in operators)
        both = s.Logical("OR" if use is Use.FILTER else "AND", tests)
        fix = None
        if not _is_in_a_chain(review, node):
            fix = rebuilt(review, "Test for equality separately", node, enclosed(both))
        message = f"Through the index on {greater.key}, AGE misses the values that equal this bound."
        review.report("misread-comparison", node, message, fix, sure=True)


def _is_in_a_chain(review: Review, node: s.Binary) -> bool:
    """As in `a <= b < c`, where two comparisons share the text of `b`."""
    others = (each for each in s.walk(review.resolved.statement) if isinstance(each, s.Binary))
    return any(each.left.span == node.right.span or each.right.span == node.left.span for each in others)


def _joined_integer(review: Review, node: s.Binary) -> s.Expression | None:
    sides = ((node.left, node.right), (node.right, node.left))
    for text, number in sides if review.build.has_old_faults else ():
        if str in _kinds(review.values(text)) and int in (kinds := set(map(type, review.values(number)))):
            is_small = isinstance(number, s.Literal) and isinstance(number.value, int) and number.value < 128
            if not (is_small or str in kinds):
                return number
    return None


def _may_overflow(review: Review, node: s.Binary) -> bool:
    left, right = (
        max((abs(each) for each in review.values(side) if type(each) is int), default=0)
        for side in (node.left, node.right)
    )
    return (left * right if node.operator == "*" else left + right) >= 2**63


def _equality(review: Review, node: s.Node, left: s.Expression, right: s.Expression) -> None:
    # No need to look at the data if one side is a plain constant.
    sides = sorted((left, right), key=lambda side: review.constants(side) is None)
    if all(_kinds(review.values(side)) & {list, dict} for side in sides) and any(
        _holds_null(value) for side in sides for value in review.values(side)
    ):
        review.report("misread-null", node, _NULLS_INSIDE)


def _membership(review: Review, node: s.Binary, use: Use) -> None:
    lists = review.values(node.right)
    if node.right == s.ListLiteral(()):
        review.report(
            "misread-comparison", node, "On AGE, IN [] is true for every row.", sure=True, probe="old"
        )
    elif any(map(_holds_null, items_of(lists))):
        review.report("misread-null", node, _NULLS_INSIDE)
    elif use is not Use.FILTER and not isinstance(node.right, s.ListLiteral) and None in items_of(lists):
        message = "This list holds a null. Where nothing matches, AGE gives false in place of null."
        review.report("misread-null", node, message)
    elif use is not Use.FILTER and [] in lists and _may_be_null(review, node.left):
        review.report("misread-null", node, "AGE gives null, not false, for null IN an empty list.")


def _matches_whole(pattern: str) -> bool:
    """Whether it can't match a mere part of a string that it fails as a whole."""
    outline, groups = _ATOM.sub("x", pattern.removeprefix("(?i)")), 1
    while groups:
        outline, groups = _GROUP.subn("x", outline)
    return all(
        branch.startswith(("^", ".*")) and branch.endswith(("$", ".*")) for branch in outline.split("|")
    )


def _regex(review: Review, node: s.Binary) -> None:
    patterns = [each for each in review.constants(node.right) or [""] if isinstance(each, str)]
    if any(map(_JAVA_ONLY.search, patterns)):
        message = "AGE uses PostgreSQL's regular expressions, in which this means something else."
        review.report("misread-regex", node, message, sure=True)
    elif not all(map(_matches_whole, patterns)):
        fix: Fix | None = None
        if isinstance(node.right, s.Literal) and isinstance(pattern := node.right.value, str):
            flag = "(?i)" if pattern.startswith("(?i)") else ""
            fix = rebuilt(review, "Anchor it", node.right, s.Literal(f"{flag}^(?:{pattern[len(flag) :]})$"))
        message = "AGE's =~ matches anywhere in the string, and Cypher's only the whole of it."
        review.report("misread-regex", node, message, fix)


def _function(review: Review, call: s.FunctionCall) -> None:
    name, arguments = call.name, call.arguments
    if name not in vocabulary().functions and review.evidence.is_volatile(name):
        message = f"{name}() is a SQL function that may change the database, which the guard can't follow."
        review.report("misread-unproven", call, message, sure=True)
    if not arguments:
        return
    spelt = f"{review.text[slice(*call.name_span)]}()"
    if name in _GIVE_TEXT and review.build.has_old_faults and _may_be_empty(review, call):
        review.report("misread-null", call, f"AGE's {spelt} gives null in place of an empty string.")
    if name in _FUNCTIONS:
        code, goes_wrong, fact, probe = _FUNCTIONS[name]
        if any(map(goes_wrong, review.values(arguments[0]))):
            review.report(code, call, f"AGE's {spelt} {fact}.", probe=probe)
    elif name == "split" and len(arguments) == 2:
        _split(review, call, arguments[1])
    elif name == "collect" and call.distinct:
        if any(isinstance(each, s.With) and each.projection.order for each in review.clauses):
            review.report("misread-order", call, "AGE's collect(DISTINCT …) sorts by the values themselves.")
    elif name == "labels":
        unlabelled = [each for each in review.tables_of(arguments[0]) if each.name == UNLABELLED]
        if unlabelled and (review.write or not all(map(review.evidence.is_empty, unlabelled))):
            review.report("misread-label", call, "AGE gives [''] as the labels of a node that has none.")


def _may_be_empty(review: Review, call: s.FunctionCall) -> bool:
    texts = [each for each in review.values(call.arguments[0]) if isinstance(each, str)]
    others = [each for argument in call.arguments[1:] for each in review.values(argument)]
    if call.name == "replace" and "" in others:
        return any(not text.replace(str(old), "") for text in texts for old in others)
    if call.name == "substring" and others and isinstance(start := others[0], int):
        return 0 in others[1:] or any(len(text) <= start for text in texts)
    return any(not text.strip() for text in texts) or 0 in others


def _split(review: Review, call: s.FunctionCall, delimiter: s.Expression) -> None:
    known = review.constants(delimiter) or review.values(delimiter)
    if any(isinstance(each, str) and _REGEX_SIGNS.search(each) for each in known):
        text = delimiter.value if isinstance(delimiter, s.Literal) else None
        if isinstance(text, str) and re.fullmatch(r"(\[[^\]]\]|\\\W|[^.^$*+?()\[\]{}|\\])+", text):
            review.hint(
                "misread-regex", call, "This works on AGE alone, whose split() takes a regular expression."
            )
            return
        escaped = s.Literal(_REGEX_SIGNS.sub(r"\\\g<0>", text)) if isinstance(text, str) else None
        fix = rebuilt(review, "Escape it", delimiter, escaped) if escaped else None
        review.report("misread-regex", call, "AGE's split() takes a regular expression.", fix, sure=True)
