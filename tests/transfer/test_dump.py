import gzip
import io
import json
import math

import networkx
import pytest

from ontoshell.postgres.connecting import connect
from ontoshell.transfer.dumping import dump
from tests.cli.command import ontoshell
from tests.support.networking import pgbouncer
from tests.support.sessions import open_session
from tests.transfer.moving import contents, cypher, graphs, properties

ODD = r"""
CREATE (a:A:`odd ``la;bel` {two: 2.0, big: 9223372036854775807, least: -9223372036854775808,
         nan: 0.0 / 0.0,
         far: -1.0 / 0.0, zero: -0.0, huge: 1e300, text: 'it\'s\r\n"<é>" \\ \u2028😀', `$date`: 'x',
         labels: 'mine', none: [], list: [1.0, 2.5], days: [date('2020-01-02')], span: duration('P1M2DT3.5S'),
         at: datetime('2020-06-01T10:00:00.123456789[Europe/Berlin]'), spot: point({x: 1, y: 2}),
         clock: time('10:00+02:00')}),
       (b {two: 'two'}), (a)-[:`R 1` {w: 1}]->(b), (a)-[:`R 1` {w: 1}]->(b), (b)-[:SELF]->(b)"""
ODD_SCHEMA = (
    "CREATE CONSTRAINT one FOR (n:A) REQUIRE n.big IS UNIQUE",
    "CREATE CONSTRAINT FOR (n:A) REQUIRE n.two IS NOT NULL",
    "CREATE CONSTRAINT FOR (n:Empty) REQUIRE (n.a, n.b) IS NODE KEY",
    "CREATE INDEX FOR ()-[r:`R 1`]-() ON (r.w)",
)
PLAIN = (
    "CREATE (:P {id: 1, x: 2.5, tags: ['a']})-[:R {w: 2}]->(:Q {name: 'b'})",
    "CREATE INDEX FOR (n:P) ON (n.id)",
)


def dumped(dsn, *options):
    outcome = ontoshell("dump", dsn, *options)
    assert outcome.code == 0, outcome.err
    return outcome.out


def test_jsonl_and_cypher_lose_nothing(builtin_database):
    dsn = builtin_database
    cypher(dsn, ODD, *ODD_SCHEMA)
    assert (
        ontoshell("restore", dsn, "-", "--graph", "copy", stdin=gzip.compress(dumped(dsn).encode())).code == 0
    )
    assert contents(dsn, "copy") == contents(dsn)
    script = f":graphs create run\n:use run\n{dumped(dsn, '--format', 'cypher')}"
    assert ontoshell("connect", dsn, stdin=script).code == 0
    assert contents(dsn, "run") == contents(dsn)


def test_graphml_opens_in_networkx(builtin_database):
    cypher(builtin_database, ODD)
    graph = networkx.read_graphml(io.BytesIO(dumped(builtin_database, "--format", "graphml").encode()))
    a, b = (data for _, data in graph.nodes(data=True))
    assert (a["_labels"], a["labels"], a["big"], b["two"]) == (":A:odd `la;bel", "mine", 2**63 - 1, "two")
    assert (repr(a["two"]), a["text"], a["list"]) == ("2.0", 'it\'s\r\n"<é>" \\ \u2028😀', "[1.0,2.5]")
    assert math.isnan(a["nan"]) and a["far"] == -math.inf
    assert sorted(label for _, _, label in graph.edges(data="label")) == ["R 1", "R 1", "SELF"]


def test_a_graph_moves_to_each_engine_and_back(builtin_database, dsn, run, saved):
    cypher(builtin_database, *PLAIN)
    assert run("restore", dsn, saved(dumped(builtin_database)), "--graph", "there").code == 0
    assert (
        run("restore", builtin_database, saved(dumped(dsn, "--graph", "there")), "--graph", "back").code == 0
    )
    assert contents(builtin_database) == contents(dsn, "there") == contents(builtin_database, "back")


def test_a_graph_moves_between_the_extensions(ontological_database, age_database, run, saved):
    cypher(ontological_database, *PLAIN)
    assert run("restore", age_database, saved(dumped(ontological_database))).code == 0
    assert run("restore", ontological_database, saved(dumped(age_database)), "--graph", "back").code == 0
    assert contents(ontological_database) == contents(age_database) == contents(ontological_database, "back")
    assert cypher(age_database, "MATCH (:P {id: 1})-[*]->(q) RETURN q.name") == [("b",)]


def test_what_age_cannot_hold_is_listed_first(builtin_database, age_database, run, saved):
    cypher(builtin_database, ODD, *ODD_SCHEMA)
    outcome = run("restore", age_database, saved(dumped(builtin_database)), "--graph", "new")
    parts = ("one label at most", "'R 1' won't do", "span of", "spot of", "only ask for uniqueness")
    assert outcome.code == 1 and all(part in outcome.err for part in parts)
    assert graphs(age_database) == ["default"]


def test_a_dump_of_age_names_what_it_leaves_out_and_can_be_restored(age_database, run, saved):
    cypher(age_database, *PLAIN, "CREATE ({deep: {a: [null]}})-[:R]->(:Gone)")
    assert run("dump", age_database).err.count("left out") == 0
    with connect(age_database) as connection:
        connection.execute("""
            DELETE FROM "default"."Gone";
            CREATE INDEX mine ON "default"."Q" USING gin (properties);
            UPDATE "default"."Q" SET properties = '{"price": 1.50::numeric}'""")
    outcome = run("dump", age_database)
    assert all(part in outcome.err for part in ("numeric", "lost a node are left out: 1", "left out: mine."))
    assert run("restore", age_database, saved(outcome.out), "--graph", "copy").code == 0
    assert cypher(age_database, "MATCH ()-->(q) RETURN q.price", graph="copy") == [(1.5,)]
    assert {"deep": {"a": [None]}} in properties(age_database, "copy")


def test_a_dump_is_one_snapshot(dsn):
    cypher(dsn, *PLAIN)
    pieces = []

    def write(piece):
        pieces.append(piece)
        cypher(dsn, "CREATE (:P {id: 2})-[:R {w: 3}]->(:Q {name: 'c'})")

    with open_session(dsn) as session:
        dump(session, "jsonl", write, lambda *_: None)
    assert json.loads(pieces[-1]) == {"type": "end", "nodes": 2, "relationships": 1}


VERSION_1 = """\
{"type":"header","format":"ontoshell-dump","version":1,"graph":"g","engine":"built-in","supertypes":{}}
{"type":"index","name":"i","label":"P","properties":["n"],"on_relationships":false,\
"unique":true,"required":false}
{"type":"node","id":7,"labels":["P"],"properties":{"n":1,"day":{"$date":"2020-01-02"},"x":{"$float":"NaN"}}}
{"type":"node","id":8,"labels":["P"],"properties":{"n":2}}
{"type":"relationship","id":9,"label":"R","start":7,"end":8,"properties":{"w":2.0}}
{"type":"end","nodes":2,"relationships":1}
"""
LINES = VERSION_1.splitlines(keepends=True)


def test_version_1_is_restored_once(builtin_database, run, saved):
    assert run("restore", builtin_database, saved(VERSION_1)).code == 0
    found = cypher(builtin_database, "MATCH (a)-[r]->(b) RETURN a.day.year, isNaN(a.x), toString(r.w), b.n")
    assert found == [(2020, True, "2.0", 2)]
    again = run("restore", builtin_database, saved(VERSION_1))
    assert again.code == 1 and "has data" in again.err and len(properties(builtin_database)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("".join(LINES[:-1]), "cut off"),
        (VERSION_1[:-60], "cut off in line 5"),
        ("".join(LINES[1:]), "lacks the first line"),
        ("".join(LINES[:4] + LINES[5:]), "has 0 relationships, and should have 1"),
        (VERSION_1 * 2, "goes on after the end"),
        (VERSION_1.replace('"version":1', '"version":2'), "Upgrade ontoshell"),
        (VERSION_1.replace("$date", "$dote"), "Line 3"),
        (VERSION_1.replace('"end":8', '"end":6'), "Line 5 of rows.csv has a relationship to the node 6"),
        (VERSION_1.replace('"id":8', '"id":7'), "repeats the node id 7"),
        (VERSION_1.replace('"n":2', '"n":1'), "P"),
        ("CREATE (n);", "connect DSN -f FILE"),
    ],
)
def test_a_bad_dump_leaves_no_graph(dsn, run, saved, content, message):
    outcome = run("restore", dsn, saved(content), "--graph", "new", "--convert", "day=string")
    assert outcome.code == 1 and message in outcome.err
    assert graphs(dsn) == ["default"]


def test_many_labels_are_restored_or_leave_no_graph(builtin_database, run, saved, monkeypatch):
    monkeypatch.setattr("ontoshell.transfer.restoring._TABLES_IN_ONE_TRANSACTION", 1)
    words = ("restore", builtin_database, "--graph", "new")
    assert run(*words, saved(VERSION_1.replace('"end":8', '"end":6'))).code == 1
    assert graphs(builtin_database) == ["default"]
    assert run(*words, saved(VERSION_1)).code == 0
    assert len(properties(builtin_database, "new")) == 2


def test_restore_obeys_the_connection(builtin_database, run, saved, named):
    for setting, code in (("read_only = true", 1), ("protected = true", 4)):
        named(builtin_database, setting)
        assert run("restore", "@it", saved(VERSION_1), "--graph", "new").code == code
    assert graphs(builtin_database) == ["default"]


def test_apocs_export_is_restored(dsn, run, saved):
    export = (
        '{"type":"node","id":"0","labels":["User"],"properties":{"name":"A","place":{"x":1}}}\n'
        '{"id":"0","type":"relationship","label":"KNOWS","start":{"id":"0","labels":["User"]},"end":{"id":"1"}}\n'
        '{"type":"node","id":"1","labels":["User"]}'
    )
    assert run("restore", dsn, saved(export), "--convert", "place=string").code == 0
    assert cypher(dsn, "MATCH (a:User)-[:KNOWS]->(b:User) RETURN a.place, b.name") == [('{"x":1}', None)]


def test_what_ontological_cannot_hold_is_listed_first(builtin_database, ontological_database, run, saved):
    cypher(builtin_database, "CREATE (:A:B), (), (:C {n: 1}), (:C {n: 1.5})")
    outcome = run("restore", ontological_database, saved(dumped(builtin_database)), "--graph", "new")
    assert outcome.code == 1 and all(part in outcome.err for part in (":A:B", "has none", "C.n has several"))
    assert graphs(ontological_database) == ["default"]


def test_types_and_roles_travel(builtin_database, ontological_database, run, saved):
    dsn = ontological_database
    with connect(dsn) as connection:
        connection.execute("""
            SELECT og_create_type('default', 'Animal', 'entity');
            SELECT og_create_type('default', 'Dog', 'entity', ARRAY['Animal']);
            SELECT og_create_type('default', 'CHASES', 'relation');
            SELECT og_add_role('default', 'CHASES', 'hunter', 'Dog', 0)""")
    cypher(dsn, "CREATE (:Dog {name: 'Rex'})-[:CHASES]->(:Animal {name: 'Tom'})")
    file = saved(dumped(dsn))
    assert run("restore", dsn, file, "--graph", "copy").code == 0
    declared = [
        {line for line in text.splitlines() if "declaration" in line}
        for text in (file.read_text(), dumped(dsn, "--graph", "copy"))
    ]
    assert declared[0] == declared[1] and any("hunter" in line for line in declared[0])
    assert "can't hold Ontological's type definitions and roles" in run("restore", builtin_database, file).err
    assert cypher(builtin_database, "MATCH (n:Animal) RETURN n.name ORDER BY n.name") == [("Rex",), ("Tom",)]


@pytest.mark.parametrize("size", [1, 3])
def test_import_dump_and_restore_work_behind_a_pooler(dsn, run, saved, server_folder, size):
    with pgbouncer(server_folder, dsn, size) as pooled:
        assert run("import", pooled, saved("k\n1\n2\n"), "--label", "P", "--key", "k").code == 0
        assert (
            run("import", pooled, saved("a,b\n1,2\n"), "--type", "R", "--from", "P.k=a", "--to", "P.k=b").code
            == 0
        )
        assert run("restore", pooled, saved(dumped(pooled)), "--graph", "copy").code == 0
    assert contents(dsn, "copy") == contents(dsn)
    assert [len(each) for each in contents(dsn)] == [2, 1, 1]
