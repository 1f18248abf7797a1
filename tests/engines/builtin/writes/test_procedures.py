"""APOC's writing procedures, and statements of the shapes that graph-RAG libraries send."""

import gzip
import re

import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.model.loading import LoadOptions
from tests.engines.builtin.writes.test_csv_sources import serve  # noqa: F401

NODES = "MATCH (n) RETURN apoc.coll.sort(labels(n)), properties(n) ORDER BY id(n)"
LINKS = "MATCH (a)-[r]->(b) RETURN a.k, type(r), properties(r), b.k ORDER BY a.k, type(r), b.k, id(r)"


def test_arguments_are_computed_once_and_leave_no_variable(graph):
    result = graph.run(
        "UNWIND [1, 2] AS node CALL apoc.create.node(['L' + node], {k: node, r: rand()}) YIELD node AS made "
        "WHERE made.k = 2 RETURN *"
    )
    assert (result.columns, [(made.labels, k) for made, k in result]) == (("made", "node"), [(("L2",), 2)])
    assert graph("CALL apoc.create.nodes(['A'], [{k: 1}, {}])")[1][0].labels == ("A",)
    assert graph("OPTIONAL CALL apoc.create.nodes(['A'], []) YIELD node RETURN node") == [(None,)]


def test_labels_and_properties_by_node_or_id(graph):
    graph("CREATE (:A {k: 1, x: 1})-[:T {x: 1}]->(:A:B {k: 2, x: 2})")
    graph("MATCH (n {k: 1}) CALL apoc.create.addLabels([id(n)], ['K' + n.k]) YIELD node FINISH")
    graph("MATCH (n:B) CALL apoc.create.setLabels(n, ['B', 'C']) YIELD node FINISH")
    graph("MATCH (n:K1) CALL apoc.create.removeLabels(elementId(n), ['A']) YIELD node FINISH")
    graph("MATCH (n) WITH collect(n) AS all CALL apoc.create.removeProperties(all, ['x']) YIELD node FINISH")
    graph("MATCH (n:B) CALL apoc.create.setProperty(n, 'p' + n.k, 5) YIELD node FINISH")
    graph("MATCH (n:K1) CALL apoc.create.setProperties(n, ['a', 'b'], [1, null]) YIELD node FINISH")
    assert graph(NODES) == [(["K1"], {"k": 1, "a": 1}), (["B", "C"], {"k": 2, "p2": 5})]
    graph(
        """MATCH (a)-[r]->(b) CALL apoc.create.setRelProperty(r, 'y', 2) YIELD rel
        CALL apoc.create.setRelProperties(rel, ['z'], [3]) YIELD rel AS again
        CALL apoc.create.removeRelProperties(id(r), ['x']) YIELD rel AS last
        CALL apoc.create.relationship(b, 'U' + b.k, properties(last), a) YIELD rel AS new FINISH"""
    )
    assert (
        "needs nodes" in graph.error("MATCH ()-[r]->() CALL apoc.create.addLabels(r, ['X']) FINISH").message
    )
    assert graph(LINKS) == [(1, "T", {"y": 2, "z": 3}, 2), (2, "U2", {"y": 2, "z": 3}, 1)]


def test_merging_with_computed_labels_types_and_keys(graph):
    rows = [["A", {"k": 1, "j": 1}], ["B", {"k": 2}], ["A", {"k": 1}], ["B", {"k": 2}]]
    text = "UNWIND $rows AS row CALL apoc.merge.node([row[0]], row[1], {new: true}, {old: true}) YIELD node "
    assert graph.column(text + "RETURN node.k", rows=rows) == [1, 2, 1, 2]
    both = {"new": True, "old": True}
    assert graph(NODES) == [(["A"], {"k": 1, "j": 1, **both}), (["B"], {"k": 2, **both})]
    graph(
        """MATCH (a:A), (b:B) UNWIND [['T', {}], ['U', {n: 1}], ['T', {}], ['U', {n: 2}]] AS row
        CALL apoc.merge.relationship(a, row[0], row[1], null, b, {old: true}) YIELD rel RETURN count(*)"""
    )
    assert graph(LINKS) == [(1, "T", {"old": True}, 2), (1, "U", {"n": 1}, 2), (1, "U", {"n": 2}, 2)]
    assert "at least one property" in graph.error("CALL apoc.merge.node(['A'], $keys)", keys={}).message
    assert "null" in graph.error("CALL apoc.merge.node(['A'], $keys)", keys={"k": None}).message


def test_merging_takes_all_rows_at_once(graph, monkeypatch):
    text = """UNWIND $data AS row CALL apoc.merge.node([row.a], {id: row.id}, row.props, {}) YIELD node AS a
        CALL apoc.merge.node([row.b], {id: 0}, {}, {}) YIELD node AS b
        CALL apoc.merge.relationship(a, row.type, {}, row.props, b) YIELD rel
        CALL {
            WITH a, row WITH a, row WHERE row.vector IS NOT NULL
            CALL db.create.setNodeVectorProperty(a, 'v', row.vector) RETURN count(*) AS count
        } RETURN DISTINCT 'done'"""
    data = [{"a": f"A{n % 2}", "b": "B", "id": n, "type": "T", "props": {"n": n}} for n in range(200)]
    data[1]["vector"] = [1]
    sent, send = [], graph.engine.connection.execute
    monkeypatch.setattr(graph.engine.connection, "execute", lambda *a, **k: sent.append(1) or send(*a, **k))
    counters = graph.counters(text, data=data)
    assert (counters["nodes-created"], counters["relationships-created"]) == (201, 200)
    assert len(sent) < 100
    assert graph(text, data=data[:1]) == [("done",)]
    assert graph("MATCH (a) WHERE a.v IS NOT NULL RETURN a.id, a.v") == [(1, [1.0])]


@pytest.mark.parametrize(
    ("config", "properties", "links"),
    [
        (
            "{}",
            {"k": 0, "x": 2, "y": "b", "z": 1},
            [(0, "S", {}, 0), (0, "T", {"w": 1}, 9), (0, "T", {"w": 2}, 9), (9, "U", {}, 0)],
        ),
        (
            "{mergeRels: true, produceSelfRel: false}",
            {"k": 0, "x": 2, "y": "b", "z": 1},
            [(0, "T", {"w": [1, 2]}, 9), (9, "U", {}, 0)],
        ),
        (
            "{properties: 'discard', mergeRels: true}",
            {"k": 0, "x": 1, "y": "a", "z": 1},
            [(0, "S", {}, 0), (0, "T", {"w": 1}, 9), (9, "U", {}, 0)],
        ),
        (
            "{properties: {`.*`: 'discard', `[kx]`: 'combine'}, mergeRels: true, produceSelfRel: false}",
            {"k": 0, "x": [1, 2], "y": "a", "z": 1},
            [(0, "T", {"w": 1}, 9), (9, "U", {}, 0)],
        ),
    ],
)
def test_merging_nodes(graph, config, properties, links):
    graph("CREATE CONSTRAINT FOR (b:B) REQUIRE b.k IS UNIQUE")
    graph(
        """CREATE (a:A {k: 0, x: 1, y: 'a'})-[:S]->(b:B {k: 0, x: 2, y: 'b', z: 1}), (c {k: 9}),
        (a)-[:T {w: 1}]->(c), (b)-[:T {w: 2}]->(c), (c)-[:U]->(b)"""
    )
    text = f"MATCH (a:A), (b:B) CALL apoc.refactor.mergeNodes([a, b, a], {config}) YIELD node RETURN node.x"
    assert graph.column(text) == [properties["x"]]
    assert (graph(NODES), graph(LINKS)) == ([(["A", "B"], properties), ([], {"k": 9})], links)


def test_groups_that_are_linked_are_merged_in_turn(graph):
    graph("UNWIND [1, 2, 3] AS n CREATE (:E {k: 1})-[:T]->(:E {k: 2})")
    graph("CREATE (:E {k: 3})")
    assert graph.column(
        """MATCH (e:E) WITH e.k AS k, collect(e) AS same ORDER BY k
        CALL apoc.refactor.mergeNodes(same, {mergeRels: true}) YIELD node RETURN node.k"""
    ) == [1, 2, 3]
    assert graph(LINKS) == [(1, "T", {}, 2)]


def test_iterate_keeps_the_batches_that_succeed(graph):
    result = graph.run(
        """CALL apoc.periodic.iterate('UNWIND range(1, $n) AS i RETURN i', 'CREATE (:B {k: 12 / (i - 3)})',
        {batchSize: 2, parallel: true, params: {n: 2 + 3}})"""
    )
    report = dict(zip(result.columns, *result, strict=True))
    assert [report[key] for key in ("batches", "total", "committedOperations", "failedBatches")] == [
        3,
        5,
        3,
        1,
    ]
    assert (report["errorMessages"], report["updateStatistics"]["nodesCreated"]) == (
        {"Division by zero.": 1},
        3,
    )
    assert result.notices == ["1 of 3 batches failed. The first error: Division by zero."]
    assert graph.column("MATCH (b:B) RETURN b.k ORDER BY b.k") == [-12, -6, 6]


@pytest.mark.parametrize(
    ("action", "config", "expected"),
    [
        ("WITH count(*) AS c CREATE (:B {k: c})", "", [1, 2]),
        ("WITH count(*) AS c CREATE (:B {k: c})", ", batchMode: 'SINGLE'", [1, 1, 1]),
        ("CREATE (:B {k: size($_batch) + $_batch[0].a.k})", ", batchMode: 'BATCH_SINGLE'", [3, 4]),
        ("WITH $`a.k * 2` AS k CREATE (a:B {k: k + $i}) RETURN a", ", params: {i: i}", [12, 14, 16]),
        ("CALL apoc.merge.node([$l], {k: a.k % 2}) YIELD node RETURN count(*)", ", params: $p", [0, 1]),
        ("DETACH DELETE a", "", []),
    ],
)
def test_what_an_action_sees(graph, action, config, expected):
    graph("UNWIND [1, 2, 3] AS k CREATE (:A {k: k})")
    source = "'MATCH (a:A) ' + 'RETURN a, a.k * 2 ORDER BY a.k'"
    text = f"CALL apoc.periodic.iterate({source}, '{action}', {{batchSize: 2{config}}}) YIELD total"
    assert graph(f"WITH 10 AS i, 0 AS a {text} RETURN total, i, a", p={"l": "B"}) == [(3, 10, 0)]
    assert graph.column("MATCH (b:B) RETURN b.k ORDER BY b.k") == expected


@pytest.mark.parametrize(
    ("call", "words", "marked"),
    [
        ("periodic.iterate('MATCH (n) RETURN n', 'SET m.a = 1', {})", "m is not defined", "m"),
        ("periodic.iterate('MATCH (n) RETURN n', 'SET n.a = $a', {})", "$a has no value", "$a"),
        ("periodic.iterate('MATCH (n)', 'DELETE n', {})", "must end with RETURN", "MATCH (n)"),
        ("periodic.iterate($text, 'DELETE n', {})", "must be written out", "$text"),
        (
            "periodic.iterate('RETURN 1', 'CALL apoc.merge.node()', {})",
            "can't take 0",
            "CALL apoc.merge.node()",
        ),
        ("periodic.iterate('RETURN 1', 'CREATE ()', {batchsize: 1})", "mean batchSize", "{batchsize: 1}"),
        ("refactor.mergeNodes([], {other: 1})", "option other", "{other: 1}"),
        ("trigger.list()", "apoc.trigger.list is not supported", "apoc.trigger.list"),
    ],
)
def test_faults_show_before_anything_runs(graph, call, words, marked):
    text = f"CALL apoc.{call}"
    error = graph.engine.check(text).error
    assert words in error.message
    assert text[slice(*error.span)] == marked


@pytest.mark.parametrize(
    ("content", "path", "expected"),
    [
        (b'\xef\xbb\xbf[{"a": 1},\r\n{"a": 1e2}]', "", [{"a": 1}, {"a": 100.0}]),
        (gzip.compress(b'{"a": "x\\\\y"}\n\n{"a": [null]}\n'), "", [{"a": "x\\y"}, {"a": [None]}]),
        (b"[1, 2]", "", [{"result": [1, 2]}]),
        (b'{"items": [{"a": 2}, {"a": 1}]}', "$.items", [{"a": 2}, {"a": 1}]),
        (b'{"items": [{"a": 2}, {"a": 1}]}', "$.items[*].a", [{"result": [2, 1]}]),
        (b"", "", []),
    ],
)
def test_loading_json(graph, tmp_path, content, path, expected):
    graph.options = RunOptions(import_folders=(tmp_path,))
    (tmp_path / "a.json").write_bytes(content)
    assert repr(graph.column("CALL apoc.load.json('file:///a.json', $path)", path=path)) == repr(expected)


def test_json_comes_only_from_where_csv_may(graph, tmp_path, serve):  # noqa: F811
    (tmp_path / "in").mkdir()
    (tmp_path / "out.json").write_text("{}")
    (tmp_path / "in/cut.json").write_text('[{"k": 1},\n{"k": ')
    host, asked = serve(a=(200, {}, b'[{"k": 1}, {"k": 2}]'))
    graph.options = RunOptions(import_folders=(tmp_path / "in",))
    load = "CALL apoc.load.json($url) YIELD value AS v WHERE v.k > 1"
    iterate = f"CALL apoc.periodic.iterate('{load}', 'CREATE (:J {{k: v.k}})', {{params: {{url: $url}}}})"
    for text in (f"{load} RETURN v", iterate):
        assert "leads outside" in graph.error(text, url="../out.json").message
        assert "--allow-host" in graph.error(text, url=f"http://{host}/a").message
        assert re.search("Line 2 of cut.json", graph.error(text, url="cut.json").message)
    assert asked == []
    graph.options = RunOptions(loading=LoadOptions(hosts=(host,)))
    graph(iterate, url=f"http://{host}/a")
    assert graph(NODES) == [(["J"], {"k": 2})]
