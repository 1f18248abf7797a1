"""A seeded random statement leaves the graph that it leaves on the built-in engine, or is refused by name."""

import os
from collections import Counter

from ontoshell.engines.exact import DATA_MODEL
from ontoshell.model.errors import StatementError
from tests.engines.exact.hosts import integrity_faults
from tests.support.comparing import plain
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements

COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "200"))
SURVEYS = ("MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN a, r, b")
HIDDEN_ROWS = ("FOREACH (i IN [1, 2] | {})", "CALL (*) {{ {} }}", "WITH * LIMIT 100 {}", "{}")


class Ordered(Statements):
    """Cypher doesn't say in which order rows are matched, and a write may depend on that."""

    def reading(self):
        text = super().reading()
        keys = {"w": "w", "a": "a.name", "b": "b.name", "r": "type(r), r.since, r.role"}
        order = ", ".join(sql for name, sql in keys.items() if name in self.scope)
        return f"{text}WITH * ORDER BY {order} " if order else text


def statement(statements, seed):
    return compound(statements) if seed % 2 else statements.write()


def compound(statements):
    """Updating clauses inside FOREACH and CALL, or after WITH, which `write` never has."""
    text = statements.reading() or "WITH 1 AS one "
    for _ in range(statements.pick(1, 2, 3)):
        scope, form = dict(statements.scope), statements.pick(*HIDDEN_ROWS)
        text += form.format(statements.update(last=False)) + " "
        statements.scope = statements.scope if form.endswith("{}") else scope
    return text + statements.update(last=True)


def outcome(engine, graph, text, check=lambda: None):
    def answer(each):
        with engine.run(graph, each, PARAMETERS) as result:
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
        assert integrity_faults(exact) == []

    exact.run("default", GRAPH_SETUP, {})
    _, untouched = outcome(exact, "default", "RETURN 1")
    tally = Counter()
    for seed in range(COUNT):
        for kind in (Statements, Ordered):
            text = statement(kind(seed), seed)
            given, graph = outcome(exact, "default", text, check_integrity)
            expected = (given, untouched) if given == DATA_MODEL else outcome(standard, "random", text)
            if (given, graph) == expected:
                break
        assert (given, graph) == expected, text
        tally["refused" if given == DATA_MODEL else "failed" if isinstance(given, str) else "ran"] += 1
        tally["needed an order"] += kind is Ordered
    print(dict(tally))
    assert tally["ran"] > COUNT / 2
    assert tally["needed an order"] < COUNT / 20
