"""A seeded random statement leaves the graph that it leaves on the built-in engine, or is refused by name."""

import os
from collections import Counter

from ontoshell.engines.exact import DATA_MODEL
from ontoshell.model.errors import StatementError
from tests.engines.ontological.test_random_statements import depends_on_row_order
from tests.support.comparing import plain
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements

COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "200"))
SURVEYS = ("MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN a, r, b")
HIDDEN_ROWS = ("FOREACH (i IN [1, 2] | {})", "CALL (*) {{ {} }}", "WITH * LIMIT 100 {}", "{}")


def compound(seed):
    """Updating clauses inside FOREACH and CALL, or after WITH, which `write` never has."""
    statements = Statements(seed)
    text = statements.reading() or "WITH 1 AS one "
    for _ in range(statements.pick(1, 2, 3)):
        scope, form = dict(statements.scope), statements.pick(*HIDDEN_ROWS)
        text += form.format(statements.update(last=False)) + " "
        statements.scope = statements.scope if form.endswith("{}") else scope
    return text + statements.update(last=True)


def outcome(engine, graph, text, check=lambda: None):
    def answer(statement):
        with engine.run(graph, statement, PARAMETERS) as result:
            return sorted(repr(plain(row)) for row in result), result.counters

    with engine.connection.transaction(force_rollback=True):
        try:
            with engine.connection.transaction():
                given = answer(text)
        except StatementError as error:
            given = error.kind
        check()
        return given, [answer(survey)[0] for survey in SURVEYS]


def test_random_writes(exact, standard):
    def check_integrity():
        assert exact.connection.execute("SELECT * FROM og_check_integrity()").fetchall() == []

    exact.run("default", GRAPH_SETUP, {})
    _, untouched = outcome(exact, "default", "RETURN 1")
    tally = Counter()
    for seed in range(COUNT):
        text = compound(seed) if seed % 2 else Statements(seed).write()
        if depends_on_row_order(text):
            continue
        given, graph = outcome(exact, "default", text, check_integrity)
        if given == DATA_MODEL:
            assert graph == untouched, text
        else:
            assert (given, graph) == outcome(standard, "random", text), text
        tally["refused" if given == DATA_MODEL else "failed" if isinstance(given, str) else "ran"] += 1
    print(dict(tally))
    assert tally["ran"] > COUNT / 2
