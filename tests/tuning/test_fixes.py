"""Every fix parses, and removes its finding, wherever the faulty part stands."""

from itertools import product

import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.model.schema import LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.tuning.rules.index_advice import moved_into_pattern
from ontoshell.tuning.rules.schema_hints import schema_findings

SCHEMA = Schema(
    labels=(LabelInfo("Bird", 9, (PropertyInfo("name"),)), LabelInfo("Little Worm", 9)),
    types=(TypeInfo("EATS", 5, links=(Link("Bird", "Little Worm", 5),)),),
    node_count=18,
)
PATTERNS = [
    "(:`Little Worm`)-[:EATS]->(:Bird)",
    "(:Bird)<- /* why */ [r:EATS WHERE 1 < 2]-(:`Little Worm`)",
    "(:`Little Worm`)-[:EATS]->{1,2}(:Bird)",
    "(:Brid {name: 'a'})-[:EATZ]->(:LittleWorm)",
    "(:Bird {nmae: 'a'})-->()",
]
PLACES = [
    "MATCH § RETURN 1",
    "RETURN COUNT { § }",
    "RETURN [§ | 1] AS l",
    "CALL { MATCH § RETURN 1 AS a } RETURN a",
]


def findings(text):
    return schema_findings(text, resolve(parse(text)), SCHEMA, only_typos=False)


def test_schema_fixes_parse_and_remove_their_finding():
    fixed = set()
    for pattern, place in product(PATTERNS, PLACES):
        text = place.replace("§", pattern)
        for finding in (each for each in findings(text) if each.fix):
            assert finding.message not in [each.message for each in findings(finding.fix.apply(text))], text
            fixed.add(pattern)
    assert fixed == set(PATTERNS)


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("MATCH (n:A) WHERE n.k = 0x10 RETURN n", "MATCH (n:A {k: 0x10}) RETURN n"),
        (
            "MATCH (n:A {j: 1}) USING SCAN n:A WHERE n.k = 1 AND (n.a OR n.b) RETURN n",
            "MATCH (n:A {k: 1, j: 1}) USING SCAN n:A WHERE (n.a OR n.b) RETURN n",
        ),
    ],
)
def test_a_value_is_moved_into_the_pattern(text, moved):
    tree = parse(text)
    equality = next(node for node in s.walk(tree) if isinstance(node, s.Binary))
    assert moved_into_pattern(text, resolve(tree), equality.span).apply(text) == moved
