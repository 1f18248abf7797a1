"""Operators and functions, against answers worked out from openCypher's and Neo4j's rules."""

from math import inf, nan

import pytest

from ontoshell.model.errors import StatementError

ANSWERS = {
    "[null AND false, null OR true, null XOR true, NOT null]": [False, True, None, None],
    "[1 = 1.0, 1 = '1', [null] = [null], [1, null] = [2, null], {a: null} = {b: null}]": [
        True, False, None, False, False,
    ],
    "[9007199254740993 = 9007199254740992.0, 9007199254740993 > 9007199254740992.0]": [False, True],
    "[1 < 'a', 'Z' < 'a', 'z' < 'é', false < true, [1, 2] < [1, 3], [1] < [1, null]]": [None, *[True] * 5],
    "[0.0 / 0 = 0.0 / 0, 0.0 / 0 <> 0.0 / 0, 0.0 / 0 > 1, 0.0 / 0 > 'a']": [False, True, False, None],
    "[1 IN [null, 1], 2 IN [null, 1], null IN [], [1] IN [[1.0]], 1 IN [[1]]]": [
        True, None, False, True, False,
    ],
    "[7 / 2, -7 / 2, -7 % 2, 7.5 % 2, 7 / 2.0, 2 ^ 3]": [3, -3, -1, 1.5, 3.5, 8.0],
    "[1 / 0.0, 1 / -0.0, 1 % 0.0, 1e308 * 10, 1e-308 / 1e308, 0 ^ -1, (-8) ^ 0.5]": [
        inf, -inf, nan, inf, 0.0, inf, nan,
    ],
    "[(-2) ^ 1025, 2 ^ -2000, -(0.0), 0.1 + 0.2]": [-inf, 0.0, -0.0, 0.30000000000000004],
    "['a' + 1, 1.0 + 'a', 'a' + true, 'a' + null, 'a' + [1], [1] + [[2]], [1] + {a: 1}]": [
        "a1", "1.0a", "atrue", None, ["a", 1], [1, [2]], [1, {"a": 1}],
    ],
    "['a' || 'b', [1] || [2]]": ["ab", [1, 2]],
    "['50%' CONTAINS '%', 'abc' CONTAINS '_', 'a\\\\b' ENDS WITH '\\\\b', 1 STARTS WITH '1']": [
        True, False, True, None,
    ],
    "[[1, 2][-1], [1, 2][2], [1][9223372036854775807], {a: 1}['a'], {a: null}.a]": [2, None, None, 1, None],
    "[[1, 2, 3][1..], [1, 2, 3][..-1], [[1], [2]][0..1], [1][5..1], [1][null..]]": [
        [2, 3], [1, 2], [[1]], [], None,
    ],
    "{id: 1, text: 'x', at: 2, deleted: true}.text": "x",
    "CASE [null] WHEN [null] THEN 1 WHEN null THEN 2 ELSE 3 END": 3,
    "[nullIf('a', 'a'), nullIf(1.5, 2), nullIf([null], [null]), nullIf(null, 1), nullIf(0.0 / 0, 0.0 / 0)]": [
        None, 1.5, [None], None, nan,
    ],
    "nullIf(" * 40 + "1" + ", 2)" * 40: 1,
    "CASE 1 WHEN 'a' THEN 1 WHEN 1.0 THEN 'b' END": "b",
    "[x IN range(1, 6) WHERE x % 2 = 0 | x * 0.5]": [1.0, 2.0, 3.0],
    "[[x IN null | x], [x IN range(1, null) | x], all(x IN null WHERE x)]": [None] * 3,
    "[single(x IN [1, null] WHERE x = 1), single(x IN [1, 1, null] WHERE x = 1)]": [None, False],
    "reduce(s = '', x IN ['a', 1, 2.5] | s + x)": "a12.5",
    "[reduce(s = 1, x IN range(1, 5) | s * x), reduce(s = 1, x IN [] | 2), reduce(s = 1, x IN null | 2)]": [
        120, 1, None,
    ],
    "reduce(s = 0, x IN [rand() * 0, 1.5] | s + reduce(t = x, y IN [1, 2] | t + y))": 7.5,
    "[toInteger('12.9'), toInteger(' -1e3 '), toInteger('x'), toInteger(''), toInteger(true)]": [
        12, -1000, None, None, 1,
    ],
    "[toInteger('9223372036854775807'), toInteger(-2.9), toIntegerOrNull([]), toIntegerOrNull(1e30)]": [
        2**63 - 1, -2, None, None,
    ],
    "[toFloat('.5'), toFloat('1e999'), toFloat('nan'), toFloat(2), toFloatOrNull(true)]": [
        0.5, inf, None, 2.0, None,
    ],
    "[toString(1.0), toString(1e7), toString(-1.25e-5), toString(1234567.5), toString(-0.0)]": [
        "1.0", "1.0E7", "-1.25E-5", "1234567.5", "-0.0",
    ],
    "[toString(1e308 * 10), toString(1.7976931348623157e308), toString(5e-324)]": [
        "Infinity", "1.7976931348623157E308", "5.0E-324",
    ],
    "[toBoolean(' TRUE '), toBoolean('yes'), toBoolean(0), toStringOrNull({})]": [True, None, False, None],
    "[toIntegerList(['1', null, []]), toStringList([1.0, true]), toFloatList([1]), toBooleanList([])]": [
        [1, None, None], ["1.0", "true"], [1.0], [],
    ],
    "[round(2.5), round(-2.5), round(1.005, 2), round(-1.25, 1), round(2.5, 0, 'HALF_EVEN')]": [
        3.0, -2.0, 1.01, -1.3, 2.0,
    ],
    "[sqrt(-1), log(0), exp(1000), asin(2), abs(-2), abs(-2.0), sign(-0.5), ceil(1), isNaN(1)]": [
        nan, -inf, inf, nan, 2, 2.0, -1, 1.0, False,
    ],
    "[toUpper('éa'), toLower('ÄБ'), trim('\\t a\\n'), ltrim('xxa', 'x'), reverse('한글'), size('한😀')]": [
        "ÉA", "äб", "a", "a", "글한", 2,
    ],
    "[substring('hello', 1, 2), substring('hello', 9), left('hello', 2), right('hello', 99)]": [
        "el", "", "he", "hello",
    ],
    "[split('a,,b', ','), split('', ','), split('ab', ''), split('a,b;c', [',', ';']), split('a', null)]": [
        ["a", "", "b"], [""], ["a", "b"], ["a", "b", "c"], None,
    ],
    "[replace('aXa', 'a', ''), replace('ab', '', '-'), replace(null, '', '-')]": ["X", "-a-b-", None],
    "[head([]), last([1, 2]), tail([]), reverse([1, null]), keys({}), keys({a: null})]": [
        None, 2, [], [None, 1], [], ["a"],
    ],
    "[coalesce(null, 1, 'a'), nullIf(1, 1.0), nullIf(1, 2), isEmpty(''), isEmpty({a: 1})]": [
        1, None, 1, True, False,
    ],
    "[valueType(1), valueType([1, null, 'a']), valueType([]), valueType(null)]": [
        "INTEGER NOT NULL", "LIST<STRING | INTEGER> NOT NULL", "LIST<NOTHING> NOT NULL", "NULL",
    ],
    f"size([{', '.join(['1 + 1'] * 150)}])": 150,
    f"size(keys({{{', '.join(f'k{i}: 1 + 1' for i in range(120))}}}))": 120,
}  # fmt: skip

ERRORS = {
    "9223372036854775807 + 1": ("IntegerOverflow", "64 bits"),
    "[9223372036854775807, 'a'][0] * 2": ("IntegerOverflow", "64 bits"),
    "abs(-9223372036854775808)": ("IntegerOverflow", "64 bits"),
    "toInteger(1e19)": ("IntegerOverflow", "64 bits"),
    "1 % 0": ("DivisionByZero", "zero"),
    "[1, 'a'][1] - 1": ("InvalidArgumentType", "- cannot be applied to a string and an integer"),
    "toUpper([1, 'a'][0])": ("InvalidArgumentValue", "toUpper() needs a string, but got an integer"),
    "NOT [1, 'a'][0]": ("InvalidArgumentType", "needs a boolean"),
    "[1, 'a'][0].x": ("InvalidArgumentType", "needs a map"),
    "left('a', -1)": ("NegativeIntegerArgument", "negative"),
    "range(1, 2, 0)": ("NumberOutOfRange", "zero"),
    "range(1, 9223372036854775807)": ("NumberOutOfRange", "UNWIND"),
    "round(1.5, 0, 'up')": ("InvalidArgumentValue", "HALF_EVEN"),
    "'a' =~ '('": ("InvalidArgumentValue", "regular expression"),
    "'a' =~ '[a-z&&[^b]]'": ("InvalidArgumentValue", "uses &&"),
    "'a' =~ '\\\\p{InGreek}'": ("InvalidArgumentValue", "InGreek"),
    "'a' =~ 'a*+'": ("InvalidArgumentValue", "uses *+"),
    "'a\\u0000'": ("InvalidArgumentValue", "NUL"),
    "{`\x01`: 'node'}": ("InvalidArgumentValue", "reserved"),
}

# A pattern, text that it matches, and text that it doesn't.
PATTERNS = [
    ("a|b", "b", "ab"),
    ("a.c", "a한c", "a\nc"),
    ("(?s)a.c", "a\nc", "ac"),
    ("[^x]+", "a\nc", "axc"),
    ("(?i)tom.*", "TOMMY", "atom"),
    (".*(?i)om.*", "TOMMY", "Tim"),
    ("(?i)é", "é", "É"),
    ("(?iu)é", "É", "e"),
    (r"(?m)a$\n^b", "a\nb", "a\nb\n"),
    (r".*\bcat\b.*", "a cat!", "écat"),
    (r"\w+@[\w.-]+", "a_1@b.c-d", "é@b"),
    (r"[\w-.]+[*+]", "a-.+", "a/+"),
    (r"\d{2}\D", "12a", "123"),
    (r"[\D]", "a", "1"),
    (r"\p{Lu}\p{L}+", "Élan", "élan"),
    (r"[\p{Alpha}\p{Punct}]+", "a[!]", "a b"),
    (r"\Qa.(b\E+", "a.(bb", "ax(b"),
    (r"(?<one>a)\1\x41b", "aaAb", "aab"),
    (r"[.\]]\.", "].", "a."),
    ("(?!a).*?", "ba", "ab"),
    ("[가-힣]+", "한글", "abc"),
    ("", "", "a"),
]


@pytest.mark.parametrize("expression", ANSWERS, ids=lambda text: text[:60])
def test_answer(evaluate, expression):
    assert repr(evaluate(expression)) == repr(ANSWERS[expression])


@pytest.mark.parametrize("expression", ERRORS)
def test_error(evaluate, expression):
    kind, words = ERRORS[expression]
    with pytest.raises(StatementError) as raised:
        evaluate(expression)
    assert raised.value.kind == kind
    assert words in raised.value.message


@pytest.mark.parametrize(("pattern", "good", "bad"), PATTERNS)
def test_regular_expressions_are_read_as_java_reads_them(evaluate, pattern, good, bad):
    assert evaluate("[$good =~ $p, $bad =~ $p]", p=pattern, good=good, bad=bad) == [True, False]


AGGREGATES = [
    ("sum(x)", "[1, 2, null]", 3),
    ("sum(x)", "[1, 2.0]", 3.0),
    ("sum(x)", "[0.1, 0.2, 0]", 0.30000000000000004),
    ("sum(x)", "[1, 0.0 / 0]", nan),
    ("sum(toFloat(x))", "[]", 0),
    ("sum(DISTINCT x)", "[1, 1.0, 2]", 3),
    ("toString(sum(x))", "[duration('P1D'), duration('PT1H')]", "P1DT1H"),
    ("toString(avg(x))", "[duration('P1D'), duration('P0D'), duration('P0D')]", "PT8H"),
    ("avg(x)", "[9223372036854775807, 9223372036854775807, 0.0]", 2**64 / 3),
    ("[avg(x), avg(DISTINCT x)]", "[1, 1, 4]", [2.0, 2.5]),
    ("[avg(x), min(x), collect(x), stDev(x), percentileDisc(x, 0.5)]", "[]", [None, None, [], 0.0, None]),
    ("[min(x), max(x)]", "[1, 'a', null, [2], 0.5]", [[2], 1]),
    ("[min(x), max(x), max(x) < 'b']", "['a', 'B']", ["B", "a", True]),
    ("count(DISTINCT x)", "[1, 1.0, [null], [null], 0.0 / 0, 0.0 / 0, 0, -0.0, null]", 4),
    ("collect(DISTINCT x)", "[3, null, 1.0, 3, 1]", [3, 1.0]),
    ("[percentileDisc(x, 0.5), percentileCont(x, 0.5), stDevP(x)]", "[3, 1]", [1, 2.0, 1.0]),
]


@pytest.mark.parametrize(("aggregate", "values", "expected"), AGGREGATES)
def test_aggregate(column, aggregate, values, expected):
    assert repr(column(f"UNWIND {values} AS x RETURN {aggregate}")) == repr([expected])


@pytest.mark.parametrize(
    ("values", "kind"),
    [("[9223372036854775807, 1]", "IntegerOverflow"), ("[1, 'a']", "InvalidArgumentValue")],
)
def test_a_sum_that_cannot_be_made_is_an_error(column, values, kind):
    with pytest.raises(StatementError) as raised:
        column(f"UNWIND {values} AS x RETURN sum(x)")
    assert raised.value.kind == kind
