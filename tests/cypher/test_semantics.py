"""What the TCK doesn't cover: Neo4j's additions, messages, and the record that an analysis leaves."""

import pytest

from ontoshell.cypher import types
from ontoshell.cypher.facts import AGGREGATES
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import analyze, check
from ontoshell.cypher.vocabulary import vocabulary


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("MATCH (b)-[r]->(a) RETURN *, 1 AS c", ("a", "b", "r", "c")),
        ("MATCH (a) CALL { WITH a MATCH (a)-->(b) RETURN b } RETURN *", ("a", "b")),
        (
            "MATCH (a) CALL (a) { MATCH (b) WITH count(b) + a.x AS c RETURN c, a.y AS d } RETURN *",
            ("a", "c", "d"),
        ),
        ("MATCH (a) CALL (*) { SET a.x = 1 }", ()),
        ("MATCH (a) RETURN COUNT { MATCH (b) WITH b WHERE b = a RETURN count(*) } AS n", ("n",)),
        ("MATCH (a), (b) RETURN shortestPath((a)-[*]-(b)) AS p, exists((a)--(b)) AS e", ("p", "e")),
        ("MATCH (a)-->(b) RETURN a {.x, n: count(b)} AS m", ("m",)),
        ("RETURN reduce(s = [], x IN [1] | s + x) AS s, date() + duration('P1D') * 2 AS d", ("s", "d")),
        ("LOAD CSV WITH HEADERS FROM 'f' AS row CREATE (n) MATCH (m) RETURN row.a", ("row.a",)),
        ("FOREACH (x IN [1] | CREATE (n) SET n.x = x) CREATE (n)", ()),
        ("CALL db.labels", ("label",)),
        ("CALL db.labels() YIELD label AS l WHERE l > 'a'", ("l",)),
    ],
)
def test_columns(text, columns):
    assert analyze(parse(text)).columns == columns


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("MATCH (person) RETURN persn", "UndefinedVariable", "Did you mean person?"),
        ("MATCH (a), (b) WITH a RETURN b", "UndefinedVariable", "not passed on"),
        ("MATCH (a) CALL { RETURN a.x AS x } RETURN x", "UndefinedVariable", "not passed on"),
        ("MATCH (a), (b) CALL (a) { RETURN b AS c } RETURN c", "UndefinedVariable", "b is not defined"),
        ("MATCH (a) WHERE EXISTS { (a)-->(b) } RETURN b", "UndefinedVariable", "b is not defined"),
        ("FOREACH (x IN [1] | CREATE (n)) RETURN n", "UndefinedVariable", "n is not defined"),
        ("MATCH (a) CALL { MATCH (a) RETURN a } RETURN a", "VariableAlreadyBound", "another name"),
        ("CALL { RETURN 1 } RETURN 2", "NoExpressionAlias", "AS"),
        ("MATCH (n)", "InvalidClauseComposition", "can't end with MATCH"),
        ("RETURN 1 RETURN 2", "InvalidClauseComposition", "';'"),
        ("FOREACH (x IN [] | MATCH (n) DELETE n)", "InvalidClauseComposition", "can't hold MATCH"),
        ("RETURN COLLECT { MATCH (n) }", "InvalidClauseComposition", "one column"),
        ("CREATE (:A|B)", "UnexpectedSyntax", "plain labels"),
        ("MATCH shortestPath((a)-->()-->(b)) RETURN a", "InvalidRelationshipPattern", "one relationship"),
        ("RETURN toInt('1')", "UnknownFunction", "Use toInteger()."),
        ("RETURN length([1])", "InvalidArgumentType", "use size()"),
        ("RETURN toUper('a')", "UnknownFunction", "Did you mean toUpper?"),
        ("RETURN apoc.text.phonetic('')", "UnknownFunction", "apoc.text.phonetic() is not supported"),
        ("RETURN left('a')", "InvalidNumberOfArguments", "left(text: STRING, length: INTEGER)"),
        ("RETURN toUpper(1)", "InvalidArgumentType", "needs a string, but this is an integer"),
        ("CALL db.lables()", "ProcedureNotFound", "Did you mean db.labels?"),
        ("CALL db.labels() YIELD name", "UndefinedVariable", "yields label"),
    ],
)
def test_faults(text, kind, message):
    error = check(text).error
    assert error.kind == kind
    assert message in error.message


def test_another_engine_may_have_other_functions_and_procedures():
    assert analyze(parse("CALL its.own(1) YIELD x RETURN its.other(x) AS y"), foreign=True).columns == ("y",)


def test_scopes_and_types_are_recorded():
    tree = parse(
        "MATCH p = (a)-[r*]->() UNWIND nodes(p) AS n WITH collect(n) AS ns, [1, 2.0] AS xs RETURN ns[0]"
    )
    analysis = analyze(tree)
    _, unwind, _, last = tree.parts[0].clauses
    assert types_of(analysis.scope_before(unwind)) == {
        "a": types.NODE,
        "r": types.list_of(types.RELATIONSHIP),
        "p": types.PATH,
    }
    assert types_of(analysis.scope_before(last)) == {
        "ns": types.list_of(types.NODE),
        "xs": types.list_of(types.NUMBER),
    }
    assert analysis.type_of(last.projection.items[0].expression) == types.NODE


def test_every_aggregate_is_in_the_vocabulary():
    assert {name for name, each in vocabulary().functions.items() if each.aggregate} == AGGREGATES


def types_of(scope):
    return {name: binding.type for name, binding in scope.items()}
