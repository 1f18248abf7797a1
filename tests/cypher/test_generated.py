"""Seeded property tests: what grammar/cypher.ebnf allows is parsed, and no text at all crashes anything."""

import random
import re

import pytest

from ontoshell.config.data import data_folder
from ontoshell.cypher import syntax as s
from ontoshell.cypher import text as cypher_text
from ontoshell.cypher.completion import complete, signature_at
from ontoshell.cypher.highlighting import highlight_line, keywords
from ontoshell.cypher.parser import parse, parse_expression
from ontoshell.cypher.printer import to_cypher
from ontoshell.cypher.scripts import piece_at, split
from ontoshell.cypher.semantics import check, resolve
from ontoshell.model.errors import StatementError
from tests.cypher.streaming import split_by_character

TOKENS = {
    "NAME": ["a", "b", "n", "size", "사람", "`a ``b;`", "नाम"],
    "SUBJECT": ["n"],
    "PARAMETER": ["$p", "$0", "$`a b`"],
    "INTEGER": ["0", "7", "0x1F", "0o17", "1_000"],
    "LOWER": ["0", "2"],
    "UPPER": ["2", "9"],
    "FORM": ["NFC", "nfkd"],
    "TYPE": ["INTEGER", "any", "ZONED DATETIME", "time without time zone", "PROPERTY VALUE"],
    "FLOAT": ["1.5", ".5", "1e3", "2.5E-2"],
    "STRING": ["''", "'a;b'", '"it\'s"', r"'\'\u00e9\\'", "'a\n// b'"],
    "CHARACTER": ["';'", r"'\t'"],
}
GAPS = [" "] * 12 + ["\n", "\r\n\t", " /* ; ' */ ", ' // ; "\n']
NOISE = [
    *"()[]{}<>-+*/%^=~!|&.,:;'\"`\\$?#\0\n\ufeff\ud800’²",
    "..",
    "/*",
    "*/",
    "//",
    "9" * 30,
    r"\u12",
    "0x",
]


def read_rules():
    """Each rule is a list of alternatives, each a list of words and (bracket, alternatives) pairs."""
    source = re.sub(r"\(\*.*?\*\)", "", (data_folder("grammar") / "cypher.ebnf").read_text(), flags=re.DOTALL)
    words = iter(re.findall(r'"[^"]+"|\w+|[^\s,]', source))

    def alternatives():
        found = [[]]
        while (word := next(words)) not in ";)]}":
            if word == "|":
                found.append([])
            else:
                found[-1].append((word, alternatives()) if word in "([{" else word)
        return found

    return {name: alternatives() for name in words if next(words) == "="}


RULES = read_rules()


def generate(chance, used):
    budget = 60

    def expand(alternatives, depth):
        nonlocal budget
        # The first alternative of every rule leads to an end.
        for part in chance.choice(alternatives) if budget > 0 and depth < 40 else alternatives[0]:
            if isinstance(part, tuple):
                bracket, inner = part
                odds = {"[": 0.5, "{": 0.3 if depth < 8 else 0.06}.get(bracket)
                while odds is None or (budget > 0 and chance.random() < odds):
                    yield from expand(inner, depth)
                    if bracket != "{":
                        break
            elif part in RULES:
                used.add(part)
                yield from expand(RULES[part], depth + 1)
            else:
                budget -= 1
                yield chance.choice(TOKENS[part] if part in TOKENS else [part[1:-1], part[1:-1].lower()])

    return list(expand(RULES["statement"], 0))


def spaced(words, chance):
    return "".join(word + chance.choice(GAPS) for word in words)


def test_every_generated_statement_parses_whatever_its_spacing():
    chance, used = random.Random(1), {"statement"}
    for _ in range(1500):
        words = generate(chance, used)
        text = spaced(words, chance)
        try:
            tree = parse(text)
        except StatementError as error:
            pytest.fail(f"{error.message} at {error.span} in {text!r}")
        assert [type(node) for node in s.walk(tree)] == [
            type(node) for node in s.walk(parse(" ".join(words)))
        ]
        assert len(split(text)) == 1
        for node in s.walk(tree):
            assert 0 <= node.span.start <= node.span.end - (node != s.NodePattern()) <= len(text)
            if isinstance(node, s.ReturnItem):
                assert type(parse_expression(node.text)) is type(node.expression)
        assert parse(to_cypher(tree)) == tree, text
        list(resolve(tree, foreign=True).graphs())
    assert used == set(RULES)


def test_no_text_crashes_anything():
    chance, spare = random.Random(2), NOISE + sorted(keywords())
    for _ in range(2500):
        words = generate(chance, set())[: chance.randint(1, 60)]
        for _ in range(chance.randint(0, 3)):
            place = chance.randrange(len(words) + 1)
            words[place : place + chance.randint(0, 2)] = chance.choices(spare, k=chance.randint(0, 2))
        text = chance.choice([" ", " ", ""]).join(words)
        cursor = chance.randint(0, len(text))

        if error := check(text).error:
            assert 0 <= error.span.start <= error.span.end <= len(text), text
        pieces = split(text)
        assert split_by_character(text) == pieces, text
        assert piece_at(text, cursor) in (pieces or [None])
        assert complete(text, cursor).span.end == cursor
        signature_at(text, cursor)
        assert len(cypher_text.blank_prefix(text)[1]) == len(text)
        cypher_text.shape_key(text), cypher_text.comments(text), cypher_text.parameters_in(text)
        state = ""
        for line in text.split("\n"):
            spans, state = highlight_line(line, state)
            edges = [edge for start, end, _ in spans for edge in (start, end)]
            assert edges == sorted(edges), text
