"""Java's flags, line ends and Unicode rules."""

import pytest

from ontoshell.model.errors import StatementError

# A pattern, the texts that it matches, and some that it does not.
CASES = [
    ("(?i)oak.*|(?i)elm.*", ["Oak table", "ELM"], ["pine"]),
    ("a(?i)b|c", ["aB", "C"], ["Ab"]),
    ("(a(?i)b)c", ["aBc"], ["aBC"]),
    ("(?i:a)b(?i)c(?-i)d", ["AbCd"], ["ABcd", "abcD"]),
    ("(?i)[a-cX]+[^q]", ["AbCx!"], ["d!", "aQ"]),
    (r"(?i)\Qa.b\E\x41", ["A.Ba"], ["axbA"]),
    ("(?i)é", ["é"], ["É"]),
    (r"(?i)é\b", ["é"], ["É"]),
    ("(?iu)ΒΌΛΟΣ[а-я]", ["ΒόλοςЖ", "βόλοσж"], ["Βολοςж"]),
    (r"(?i)(a)\1", ["aA"], ["ab"]),
    ("a(?s:.).", ["a\nb"], ["ab\n", "ab\r"]),
    ("(?ms).*^DONE$.*", [f"a{end}DONE{end}b" for end in ("\n", "\r\n", "\r", "\u2028")], ["a DONE\n"]),
    (r"(?m)a\r$\n", [], ["a\r\n"]),
    (r"(?m)a\r^\n", [], ["a\r\n"]),
    (r"(?s)a$.*", ["a", "a\n", "a\r\n"], ["a\nb", "a\n\n"]),
    (r"(?s)a\Z.*", ["a\r\n"], ["a\nb"]),
    ("(?d)a.b", ["a\rb"], ["a\nb"]),
    (r"a\Rb\h\v", ["a\r\nb\t\n", "a\nb \r"], ["a\n\nb \n"]),
    (r"\uD83D\uDE22[\uD83D\uDE00-\uD83D\uDE4F]\x{1F622}", ["😢😀😢"], ["😢a😢"]),
    (r"(?U)\w+", ["हिन्दी", "น้ำ", "cafe\u0301"], ["a b"]),
    (r"(?U)\bcafe\b.*", ["cafe x"], ["cafe\u0301"]),
    (r"\w\s\d\p{M}", ["a 1\u0301"], ["é 1\u0301", "a\u20031\u0301"]),
    (r"[\W\d]+[\w-.]", ["é1-"], ["a-", "1,"]),
    ("(?x) a b # comment\n c\\ [ d]", ["abc d"], ["a b c d", "abc  "]),
    (r"[+-]?[*+]{1,2}[]a(?]&&\0101\t", ["-*+]&&A\t", "+?&&A\t"], ["1"]),
    (r"(?<y>\d{4})-(?=0)\d(?<!1)", ["2020-0"], ["2020-1"]),
]


@pytest.mark.parametrize(("pattern", "good", "bad"), CASES)
def test_matching(ask, pattern, good, bad):
    assert ask("RETURN [t IN $texts WHERE t =~ $p]", p=pattern, texts=good + bad) == [(good,)]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"\uD83D", "half of a surrogate"),
        (r"(a)(?i)\1", "back reference"),
        ("(?>a)", "uses"),
        ("a)|(b", "not open"),
    ],
)
def test_refusals(ask, pattern, words):
    with pytest.raises(StatementError, match=words):
        ask("RETURN 'a' =~ $p", p=pattern)
