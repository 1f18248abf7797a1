import pytest

from tests.cli.command import ontoshell
from tests.transfer.moving import cypher

SET_UP = (
    "CREATE (:A {e: [1, 0], t: 'running'}), (:B {e: [0, 1], t: 'runs'})",
    "CREATE VECTOR INDEX v FOR (n:A) ON n.e "
    "OPTIONS {indexConfig: {`vector.dimensions`: 2, `vector.similarity_function`: 'euclidean'}}",
    "CREATE FULLTEXT INDEX f FOR (n:A|B) ON EACH [n.t] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}",
    "CREATE TEXT INDEX t FOR (n:A) ON (n.t)",
)
QUESTIONS = (
    "SHOW INDEXES YIELD name, type, labelsOrTypes, properties, options",
    "CALL db.index.vector.queryNodes('v', 1, [1, 1]) YIELD node, score RETURN node.t, score",
    "CALL db.index.fulltext.queryNodes('f', 'run') YIELD node, score RETURN node.t, score",
)


@pytest.mark.parametrize("form", ["jsonl", "cypher"])
def test_a_dump_keeps_search_indexes(builtin_database, form):
    dsn = builtin_database
    cypher(dsn, *SET_UP)
    dump = ontoshell("dump", dsn, "--format", form).out
    if form == "jsonl":
        outcome = ontoshell("restore", dsn, "-", "--graph", "copy", stdin=dump)
    else:
        outcome = ontoshell("connect", dsn, stdin=f":graphs create copy\n:use copy\n{dump}")
    assert outcome.code == 0, outcome.err
    answers = [cypher(dsn, each, graph="copy") for each in QUESTIONS]
    assert answers == [cypher(dsn, each) for each in QUESTIONS]
    assert [len(each) for each in answers] == [3, 1, 2]
