"""What is sent and how replies are read, on small replies in the extension's shapes. No server is needed."""

import json

import pytest

from ontoshell.engines.ontological import replies
from ontoshell.engines.ontological.catalogue import Catalogue, Column, StoredType
from ontoshell.engines.ontological.decoding import RowDecoder
from ontoshell.engines.ontological.misreadings.evidence import Evidence
from ontoshell.engines.ontological.misreadings.review import review_statement
from ontoshell.engines.ontological.plan_steps import PlanSteps
from ontoshell.engines.ontological.preparing import prepare
from ontoshell.engines.ontological.refusals import refusal
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.results import Check, EngineVerdict
from ontoshell.model.values import Node, Path, Relationship, Temporal

VAN = {
    "load": Column("p_load", "float8"),
    "shape": Column("p_shape", "vector(2)"),
    "day": Column("p_day", "date"),
}
CATALOGUE = Catalogue(
    [
        StoredType("Vehicle", abstract=True, id=1),
        StoredType("Van", parents=("Vehicle",), columns=VAN, id=2, table="og_data.n_2"),
        StoredType("TOWS", True, id=3, table="og_data.e_3"),
    ]
)
RAW_A, RAW_B = {"_id": 1, "_type": "Van"}, {"_id": 2, "_type": "Van"}
RAW_HOP = {"_id": 7, "_type": "TOWS", "_src": 1, "_dst": 2}
A, B = (Node(number, ("Van", "Vehicle"), {}) for number in (1, 2))
HOP = Relationship(7, "TOWS", 1, 2, {})


def decoded(text, *cells, parameters=None):
    prepared = prepare(text)
    shapes = review_statement(prepared.resolved, text, CATALOGUE, parameters or {}, Evidence()).columns
    decoder = RowDecoder(prepared.columns, shapes, CATALOGUE, packed=prepared.packed)
    return list(decoder.decode([tuple(json.dumps(cell).encode() for cell in cells)])[0])


def underlined(text, error):
    return text[error.span.start : error.span.end]


@pytest.mark.parametrize(
    ("text", "sent", "columns"),
    [
        ("MATCH (n) RETURN n, n.a; // done", "MATCH (n) RETURN n, n.a", ("n", "n.a")),
        ("RETURN 1 + 1, 2 AS b", "RETURN 1 + 1 AS `1 + 1`, 2 AS b", ("1 + 1", "b")),
        ("RETURN '`'", "RETURN '`' AS `'''`", ("'`'",)),
        ("MATCH (b)--(a) RETURN *, 1 AS z", "MATCH (b)--(a) RETURN a, b, 1 AS z", ("a", "b", "z")),
        ("CALL db.labels() YIELD label AS l", "CALL db.labels() YIELD label AS l RETURN l", ("l",)),
        ("CALL db.labels()", "CALL db.labels() RETURN *", None),
        ("// a\rRETURN 'b\r\nc' AS x", "// a\nRETURN 'b\nc' AS x", ("x",)),
        ("CREATE (:A {b: ';'});", "CREATE (:A {b: ';'})", ()),
        ("ATTACH SOURCE x;", "ATTACH SOURCE x", None),
    ],
)
def test_the_text_is_edited_only_as_far_as_needed(text, sent, columns):
    assert (prepare(text).text, prepare(text).columns) == (sent, columns)


def test_check_names_the_clauses_and_takes_a_later_builds_names_for_unknown_text():
    reply = {"ok": True, "clauses": 2, "write": False}
    assert replies.decode_check(reply, prepare("MATCH (n) RETURN n")) == Check(("MATCH", "RETURN"))
    assert replies.decode_check(reply | {"write": True}, prepare("ATTACH x")) == Check((), True)
    assert replies.decode_check(reply | {"clauses": ["SHOW"]}, prepare("SHOW x")) == Check(("SHOW",))


def test_an_offset_in_bytes_of_the_sent_text_becomes_characters_of_the_users():
    text = "RETURN '서울' + 1, [1][0..1]"
    offset = prepare(text).text.encode().index(b"..")
    reply = {"ok": False, "error": f"expected ']' at offset {offset}, near: …cut…"}
    error = replies.decode_check(reply, prepare(text)).error
    assert (type(error), underlined(text, error)) == (Unsupported, "[1][0..1]")
    assert error.message == "Ontological does not support list slices."
    assert prepare(text).position(offset) == text.index("..")


def test_a_typo_is_worded_by_our_parser_unless_the_server_read_further():
    text = "MATCH (n:사람 RETURN n"
    error = replies.decode_check(
        {"ok": False, "error": "expected ')' at offset 16, near: …"}, prepare(text)
    ).error
    assert (type(error), underlined(text, error)) == (CypherSyntaxError, "RETURN")
    text = "ATTACH SOURCE 'postgres://u:secret@h' oops"
    reply = {"ok": False, "error": "expected 'AS' at offset 38, near: …u:secret@h' oops…"}
    error = replies.decode_check(reply, prepare(text)).error
    assert (error.message, underlined(text, error)) == ("Expected 'AS'.", "oops")


@pytest.mark.parametrize(
    ("state", "message", "words", "place"),
    [
        (
            "XX000",
            "cypher error: unknown function 'tostringornull'. supported: count",
            "toStringOrNull()",
            "toStringOrNull(m)",
        ),
        ("XX000", "cypher error: variable 'm' is not defined in this query", "m is not defined", "m"),
        ("XX000", "graph 'g' does not exist", "no graph named 'g'", None),
        ("XX000", "something new\n--- compiled SQL ---\nSELECT", "Something new.", None),
        ("25006", "cannot execute CREATE VIEW in a read-only transaction", "Any read of that label", None),
    ],
)
def test_errors_are_said_in_cyphers_terms(state, message, words, place):
    text = "MATCH (n) RETURN toStringOrNull(m)"
    error = refusal(state, message, prepare(text))
    assert words in error.message
    assert (error.span and underlined(text, error)) == place


@pytest.mark.parametrize(
    ("state", "function", "message", "words"),
    [
        (
            "22P02",
            "pg_strtoint64_safe",
            'invalid input syntax for type bigint: "a"',
            'turn "a" into a number',
        ),
        ("22P02", "pg_strtoint64", "syntaxe en entrée invalide pour le type bigint : « 1.5 »", "read 1.5 as"),
        ("42883", "ParseFuncOrColumn", "function sum(text) does not exist", "argument of sum()"),
        ("42883", "ParseFuncOrColumn", "sum(text) 이름의 함수가 없음", "argument of sum()"),
        ("42883", "op_error", "l'opérateur n'existe pas : text + text", "no + for strings"),
    ],
)
def test_postgresqls_errors_are_known_in_any_language(state, function, message, words):
    assert words in refusal(state, message, prepare("RETURN 1"), function).message


def test_an_error_that_any_postgresql_could_give_is_left_alone():
    assert refusal("57014", "canceling statement due to user request", prepare("RETURN 1")) is None


def test_estimates_and_counters():
    reply = {"estimated_rows": 0.0, "estimated_cost": 0.0, "sql": "", "advice": ["join"], "would_run": False}
    said = Finding("engine-advice", Severity.WARNING, "Ontological's own estimate says: join")
    assert replies.decode_estimate(reply) == EngineVerdict((said,), 0, 0)
    (wordless,) = replies.decode_estimate({"would_run": False}).findings
    assert (wordless.code, wordless.severity) == ("engine-advice", "warning")
    assert replies.decode_estimate({"error": "write queries are not compiled"}) is None
    counters = {"nodes-created": 2, "nodes-deleted": 0, "contains-updates": True}
    assert replies.decode_counters(counters) == {"nodes-created": 2}


def test_the_placeholder_is_typed_and_bound_only_where_it_is_one():
    assert replies.bound("SELECT $1 ->> '$1', \"$1\"", "{}") == ("SELECT $1::jsonb ->> '$1', \"$1\"", ("{}",))
    assert replies.bound("SELECT 'it''s $1'", "{}") == ("SELECT 'it''s $1'", ())


def test_only_the_parameters_in_use_are_sent_and_floats_stay_floats():
    parameters = {"a": [2.0, 1e16, Temporal("date", "2020-01-02")], "unused": float("nan")}
    assert replies.encode_parameters(["a"], parameters) == '{"a":[2.0,10000000000000000.0,"2020-01-02"]}'
    for name, words in (("unused", "the number nan"), ("absent", r"\$absent has no value")):
        with pytest.raises(StatementError, match=words):
            replies.encode_parameters([name], parameters)


def test_what_json_loses_is_restored():
    raw = RAW_A | {"load": 2, "shape": "[1,0.5]", "day": "2020-01-02", "gone": None, "tags": ["a"]}
    text = "MATCH (v:Van) RETURN v, v.load, collect(v.load) AS c, {x: 1.0} AS m, $n, 9007199254740993 AS big"
    row = {"v": raw, "v.load": 2, "c": [2, "NaN"], "m": {"x": 1}, "$n": "5", "big": 9007199254740993}
    properties = {"load": 2.0, "shape": [1.0, 0.5], "day": Temporal("date", "2020-01-02"), "tags": ["a"]}
    expected = [Node(1, ("Van", "Vehicle"), properties), 2.0, [2.0, float("nan")], {"x": 1.0}, 5, 2**53 + 1]
    assert repr(decoded(text, row, parameters={"n": 5})) == repr(expected)


def test_an_empty_map_is_null_only_in_an_elements_column():
    assert decoded("OPTIONAL MATCH (v:Van) RETURN v, {} AS m", {"v": {}, "m": {}}) == [None, {}]


@pytest.mark.parametrize(
    ("ids", "first", "expected"),
    [
        ([7], 1, Path((A, B), (HOP,))),
        ([[7]], 2, Path((B, A), (HOP,))),
        ([[]], 2, Path((B,), ())),
        ([None], 1, None),
        ({"_path": True, "nodes": [RAW_B, RAW_A], "relationships": [RAW_HOP]}, 2, Path((B, A), (HOP,))),
    ],
)
def test_a_path_is_rebuilt_from_its_first_node_in_either_builds_shape(ids, first, expected):
    row = {"p": {"_ontoshell": "path", "ids": ids, "first": first}}
    assert decoded("MATCH p = (a)--() RETURN p", row, [RAW_A, RAW_HOP, RAW_B]) == [expected]


@pytest.mark.parametrize(
    ("node", "title"),
    [
        ({"Relation Name": "n_2", "Alias": "n_2"}, "scan :Van (a)"),
        ({"Relation Name": "n_2", "Alias": "n_2_1", "Index Cond": "(id = u.nbr)"}, "look up :Van (b)"),
        ({"Relation Name": "n_2", "Alias": "n_2", "Recheck Cond": "(p_load > 1)"}, "index on Van.load (a)"),
        (
            {"Relation Name": "og_adj", "Filter": "(etype = ANY ('{3}'::integer[])) AND (dir = 'i')"},
            "scan <-[:TOWS]-",
        ),
        ({"Relation Name": "og_adj", "Index Cond": "((src = n.id) AND (etype = 3))"}, "expand -[:TOWS]-"),
        ({"Function Name": "og_reach", "Alias": "vl3"}, "reach -[:TOWS*1..4]->"),
        ({}, None),
    ],
)
def test_a_plan_is_worded_in_cypher(node, title):
    statement = prepare("MATCH (a:Vehicle)-[:TOWS*1..4]->(b:Van) RETURN DISTINCT b").statement
    sql = """og_data.v_1 n1, og_reach(n1.id, ARRAY[3]::int4[], 'o'::"char", 1, 4) vl3, og_data.v_2 n2"""
    step = PlanSteps(CATALOGUE, statement, sql).describe({"Node Type": "Scan"} | node)
    assert (step and step.title) == title
