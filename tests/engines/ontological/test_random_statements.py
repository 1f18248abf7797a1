"""Whatever the guard lets pass must do on Ontological what it does on the built-in engine."""

import os

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.parser import parse
from ontoshell.model.errors import StatementError
from tests.support.comparing import outcome
from tests.support.misreadings import Offline, held
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements

COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "400"))


def depends_on_row_order(text):
    """Where matched rows give one element different values, Cypher doesn't say which wins."""
    for node in s.walk(parse(text)):
        if isinstance(node, s.SetProperty | s.SetProperties) and len(variable_names(node) & set("abr")) > 1:
            return True
    return False


def compared(both, texts, *, write):
    extension, builtin = both
    count = 0
    for text in texts:
        findings = extension.findings("default", text, PARAMETERS)
        if (held(findings) if write else findings) or depends_on_row_order(text):
            continue
        try:
            theirs = outcome(extension, text, PARAMETERS, write=write)
            ours = outcome(builtin, text, PARAMETERS, write=write)
        except StatementError:
            continue  # a refusal is no misreading
        assert theirs == ours, text
        count += 1
    print(f"{count} of {COUNT} compared")
    return count


def test_a_write_that_is_not_held_leaves_the_standard_graph(both):
    assert compared(both, (Statements(seed).write() for seed in range(COUNT)), write=True) > COUNT / 4


def test_a_read_with_no_finding_gives_the_standard_answer(both):
    assert compared(both, (Statements(seed).read() for seed in range(COUNT)), write=False) > COUNT / 4


def test_following_the_fixes_comes_to_an_end():
    guard, fixed = Offline([GRAPH_SETUP]), 0
    for seed in range(COUNT):
        for text in (Statements(seed).write(), Statements(seed).read()):
            rewritten = text
            for _ in range(20):
                fix = next((each.fix for each in guard.findings(rewritten, PARAMETERS) if each.fix), None)
                if fix is None:
                    break
                rewritten = fix.apply(rewritten)
                fixed += 1
            assert fix is None, text
    assert fixed > COUNT / 4
