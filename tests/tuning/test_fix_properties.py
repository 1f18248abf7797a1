"""Seeded property tests: every fix gives valid Cypher, in which its finding is gone.

The statements are the grammar's and the TCK's, with faults planted in their trees.
"""

import random
from collections import Counter
from dataclasses import replace

import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.printer import to_cypher
from ontoshell.cypher.semantics import resolve
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import StatementError
from ontoshell.model.schema import LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.tuning.rules.comparison_hints import type_findings
from ontoshell.tuning.rules.limits import row_findings
from ontoshell.tuning.rules.schema_hints import schema_findings
from ontoshell.tuning.rules.static import static_findings
from tests.cypher.test_generated import generate, spaced
from tests.cypher.test_tck_statically import queries
from tests.tck.scenarios import TCK

PROPERTIES = (PropertyInfo("name", "STRING"), PropertyInfo("wing span", "INTEGER"))
SCHEMA = Schema(
    labels=(LabelInfo("Bird", 9, PROPERTIES), LabelInfo("Little Worm", 9, PROPERTIES)),
    types=(TypeInfo("EATS", 5, PROPERTIES, (Link("Bird", "Little Worm", 5),)),),
    node_count=18,
)
LABELS = ["Bird", "Bird", "Little Worm", "Little Worm", "Brid", "LittleWorm"]
TYPES = ["EATS", "EATS", "EATZ"]
KEYS = ["name", "name", "wing span", "wing span", "nmae", "wingspan"]
OPERATORS = ["=", "=", "<>", "<", "STARTS WITH"]
VALUES = [None, 7, "7", "-7", 1.5, True]


def findings(text):
    resolved = resolve(parse(text), foreign=True)
    return [
        *static_findings(text),
        *schema_findings(text, resolved, SCHEMA, only_typos=False),
        *type_findings(text, resolved, SCHEMA, {}),
        *row_findings(resolved.statement, 1e9, Thresholds()),
    ]


def with_faults(text, chance):
    def names(choices):
        return (s.Name(chance.choice(choices)),)

    def planted(node):
        match node:
            case s.NodePattern() if node.labels or not node.variable:
                return replace(node, labels=names(LABELS))
            case s.Match() if named := [
                each for path in node.patterns for each in path.nodes if each.variable
            ]:
                own = s.Property(chance.choice(named).variable, chance.choice(KEYS))
                test = s.Binary(chance.choice(OPERATORS), own, s.Literal(chance.choice(VALUES)))
                joined = s.Logical(chance.choice(["AND", "OR"]), (node.where, test)) if node.where else test
                return replace(node, where=joined)
            case s.RelationshipPattern():
                return replace(node, types=names(TYPES))
            case s.Property() | s.MapEntry():
                return replace(node, key=chance.choice(KEYS))
            case s.Literal(str() | int() | float()) if chance.random() < 0.5:
                return s.Literal(chance.choice(VALUES))
        return None

    tree = parse(text)
    for _ in range(4):  # What is replaced is not looked into.
        tree = s.transform(tree, lambda node: planted(node) if chance.random() < 0.5 else None)
    return to_cypher(tree)


def check_fixes(texts, chance):
    """Gives how many fixes each code had."""
    fixed = Counter()
    for text in (each for written in texts for each in (written, with_faults(written, chance))):
        try:
            tree = parse(text)
        except StatementError:  # a fault where the grammar has no room for it
            continue
        if not isinstance(tree, s.Query):
            continue
        errors = resolve(tree).errors
        before = findings(text)
        said = [each.message for each in before]
        for finding in (each for each in before if each.fix and each.fix.edits):
            fixed[finding.code] += 1
            after = finding.fix.apply(text)
            assert errors or not resolve(parse(after)).errors, (finding.code, text, after)
            left = [each.message for each in findings(after) if each.code != "too-many-rows" or each.fix]
            assert left.count(finding.message) < said.count(finding.message), (finding.code, text, after)
    return fixed


def test_fixes_of_generated_statements():
    chance = random.Random(12)
    fixed = check_fixes([spaced(generate(chance, set()), chance) for _ in range(1500)], chance)
    assert fixed.keys() >= {"unknown-label", "unknown-type", "unbounded-path", "too-many-rows"}


@pytest.mark.skipif(not TCK.is_dir(), reason="the TCK is not beside the checkout")
def test_fixes_of_the_tcks_queries():
    texts = {text: None for text, _, allowed in queries() if allowed == {None} and "MATCH" in text}
    fixed = check_fixes([*texts], random.Random(12))
    assert fixed.keys() >= {"null-comparison", "type-mismatch", "wrong-direction", "unknown-property"}
