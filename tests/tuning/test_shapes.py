"""Graphs and filters of which means and the planner's guesses say nothing true."""

import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimator import Estimator
from tests.support.servers import open_engine, skip_if_an_extension_refuses
from tests.tuning.helpers import codes, finding, within

LIMITS = Thresholds(changed=1000)


def shapes():
    """A binary tree, a chain, three layers, and users of whom half are in one group and half are 'old'."""
    nodes, relationships = [], []

    def add(label, count):
        nodes.extend((label, {"no": number}) for number in range(count))
        return range(len(nodes) - count, len(nodes))

    tree, chain, tasks = add("Folder", 2047), add("Link", 1200), add("Task", 300)
    users, groups = add("User", 3000), add("Group", 100)
    relationships += [(tree[(i - 1) // 2], "HOLDS", tree[i], {}) for i in range(1, len(tree))]
    relationships += [(link, "NEXT", link + 1, {}) for link in chain[:-1]]
    for i in range(200):
        relationships += [
            (tasks[i], "NEEDS", tasks[i // 100 * 100 + 100 + (i + k) % 100], {}) for k in range(4)
        ]
    for i, user in enumerate(users):
        nodes[user][1]["status"] = "old" if i >= 1500 else f"s{i}"
        relationships.append((user, "IN", groups[7 if i < 1500 else i % 100], {}))
    return nodes, relationships


@pytest.fixture(scope="session")
def shapes_dsn(new_engine_database):
    with new_engine_database() as dsn:
        with open_engine(dsn) as engine:
            engine.load("default", *shapes(), lambda _: None)
        yield dsn


@pytest.fixture
def graph(shapes_dsn):
    with open_engine(shapes_dsn) as engine, engine.connection.transaction(force_rollback=True):
        yield engine


@pytest.fixture
def estimator():
    return Estimator(LIMITS)


@pytest.fixture
def judge(graph, estimator):
    def judge(text, quick=False, options=None, **values):
        skip_if_an_extension_refuses(graph, text)
        return estimator.assess(
            graph, "default", text, values, engine_advice=False, quick=quick, options=options
        )

    return judge


@pytest.fixture
def write(graph, estimator):
    def write(text):
        with graph.run("default", text, {}) as result:
            estimator.note_write(result.counters)

    return write


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("MATCH (u:User) WHERE u.seen IS NULL SET u.seen = true", "3,000 nodes changed"),
        ("MATCH (u:User) WHERE coalesce(u.seen, false) = false SET u.seen = true", "3,000 nodes changed"),
        ("MATCH (u:User) WHERE toUpper(u.status) = 'OLD' SET u.seen = true", "1,500 nodes changed"),
        ("MATCH (u:User) WHERE u.status CONTAINS 'ld' SET u.seen = true", "1,500 nodes changed"),
        ("MATCH (u:User) WHERE 1 = 1 SET u.seen = true", "3,000 nodes changed"),
        ("MATCH (u:User) WHERE (u)-[:IN]->() SET u.seen = true", "3,000 nodes changed"),
        ("MATCH (g:Group) WHERE g.no IN [7, 8] DETACH DELETE g", "1,500 relationships deleted"),
        ("UNWIND [7] AS no MATCH (g:Group {no: no}) DETACH DELETE g", "1,500 relationships deleted"),
        ("MATCH (:User {no: 1})-[:IN]->(g:Group) DETACH DELETE g", "1,500 relationships deleted"),
        ("MATCH (:User {no: 1})-[:IN]->(g:Group) WHERE g.no IN [7] DETACH DELETE g", "1,500 relationships"),
        ("MATCH (:Folder {no: 0})-[:HOLDS*1..20]->(f:Folder) DETACH DELETE f", "2,000 nodes deleted"),
        ("MATCH (:Link {no: 0})-[:NEXT*1..5000]->(l:Link) SET l.seen = true", "1,200 nodes changed"),
    ],
)
def test_a_large_write_is_held_with_its_true_size(judge, text, words):
    assert words in finding(judge(text), "large-change").message


def test_a_pattern_is_sampled_at_postgres_own_price_for_a_page(graph, judge):
    graph.connection.execute("SET LOCAL random_page_cost = 4")
    held = finding(judge("MATCH (u:User) WHERE (u)-[:IN]->() SET u.seen = true"), "large-change")
    assert "3,000 nodes changed" in held.message


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (u:User) WHERE u.banned = true DETACH DELETE u",
        "MATCH (u:User) WHERE u.no + 1 < 10 DETACH DELETE u",
        "MATCH (u:User) WHERE false DETACH DELETE u",
        "MATCH (g:Group) WHERE g.no IN [8, 9] DETACH DELETE g",
        "MATCH (:User {no: 2008})-[:IN]->(g:Group) DETACH DELETE g",
        "MATCH (:Folder {no: 9})-[:HOLDS*1..20]->(f:Folder) DETACH DELETE f",
        "MATCH (:Task {no: 0})-[:NEEDS*1..40]->(t:Task) RETURN t.no",
        "MATCH (:Task)-[:NEEDS*1..40]->(t:Task) RETURN count(*) AS paths",
    ],
)
def test_its_small_twin_is_not(judge, text):
    assert [found.code for found in judge(text).warnings if not found.is_misreading] == []


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("MATCH (:Folder {no: 0})-[:HOLDS*1..20]->(f:Folder) RETURN f.no", 2046),
        ("MATCH (:Folder {no: 0})-[:HOLDS*3..4]->(f:Folder) RETURN f.no", 24),
        ("MATCH (:Folder {no: 9})-[*1..20]->(f:Folder) RETURN f.no", 254),
        ("MATCH (:Task {no: 0})-[:NEEDS*1..40]->(t:Task) RETURN t.no", 20),
        ("MATCH (:Link {no: 0})-[:NEXT*1..900]->(l:Link) RETURN l.no", 900),
        ("MATCH (:Link {no: 1190})-[:NEXT*1..900]->(l:Link) RETURN l.no", 9),
        ("MATCH (:Link)-[:NEXT*1..100]->(l:Link) RETURN l.no", 114_950),
        ("MATCH (:Group {no: 7})<-[:IN]-(u:User) RETURN u.no", 1515),
        ("MATCH (g:Group)<-[:IN]-(u:User) WHERE g.no IN [8, 9] RETURN u.no", 30),
        ("MATCH (:User {no: 1})-[:IN]->(:Group)<-[:IN]-(u:User) RETURN u.no", 1514),
        ("MATCH (:Folder {no: 1000})-[:HOLDS*1..3]->(f:Folder) RETURN f.no", 2),
        ("MATCH (u:User) RETURN u.no % 12 AS month, count(*) AS users", 12),
        ("MATCH (u:User) WITH substring(u.status, 0, 1) AS first RETURN DISTINCT first", 2),
        ("MATCH (f:Folder) WHERE f.no % 4 IN [0, 1] OR f.no IN [2, 3] RETURN f.no", 1026),
        ("MATCH (u:User) WHERE u.seen IS NULL RETURN u.no", 3000),
        ("MATCH (f:Folder) WHERE NOT (f)-[:HOLDS]->() RETURN f.no", 1024),
        ("MATCH (t:Task) WITH avg(t.no) AS mean MATCH (t:Task) WHERE t.no < mean / 1.5 RETURN t.no", 100),
    ],
)
def test_rows(judge, text, rows):
    assert within(1.1, judge(text).estimated_rows, rows)


def test_the_cost_of_paths_that_the_graph_lacks_holds_nothing_back(judge, estimator):
    text = "MATCH (f:Folder)<-[:HOLDS*1..2]-(above:Folder) RETURN count(*) AS paths"
    walk = "MATCH (f:Folder) MATCH (f)<-[:HOLDS*1..20]-(above) RETURN count(*) AS paths"
    estimator.thresholds = Thresholds(cost=int(judge(walk).estimated_cost / 2))
    assert finding(judge(walk), "too-costly").severity == "hint"
    estimator.thresholds = Thresholds(cost=10)
    assert finding(judge(text), "too-costly").severity == "warning"


def test_an_index_is_not_advised_for_a_property_that_no_node_has(judge):
    assert codes(judge("MATCH (u:User {stauts: 's1'}) RETURN u.no")) == ["unknown-property"]


@pytest.mark.parametrize(
    "text", ["MATCH (u:User {no: $v}) DETACH DELETE u", "MERGE (u:User {no: $v}) SET u.seen = true"]
)
def test_a_write_by_key_is_reused(judge, text):
    estimated = [bool(judge(text, quick=True, v=number).effects) for number in range(7)]
    assert estimated == [True] * 5 + [False] * 2


def test_a_script_sees_what_it_has_just_made(judge, write):
    text = "MATCH (t:Temporary) DELETE t"
    write("CREATE (:Temporary {no: 0})")
    for _ in range(7):
        assert judge(text, quick=True).would_run
    write("MATCH (l:Link) CREATE (:Temporary {no: l.no})")
    assert "1,200 nodes deleted" in finding(judge(text, quick=True), "large-change").message


def test_a_count_does_not_outlive_a_write(judge, write):
    text = "MATCH (g:Group {mark: 'x'}) DETACH DELETE g"
    write("MATCH (g:Group {no: 8}) SET g.mark = 'x'")
    assert codes(judge(text, quick=True)) == []
    write("MATCH (g:Group {no: 7}) SET g.mark = 'x'")
    assert codes(judge(text, quick=True)) == ["large-change"]


@pytest.mark.parametrize(("rows", "held"), [(20, False), (1500, True)])
def test_a_file_decides_the_size_of_the_write_that_it_drives(judge, tmp_path, rows, held):
    (tmp_path / "users.csv").write_text("no\n" + "".join(f"{number}\n" for number in range(rows)))
    text = "LOAD CSV WITH HEADERS FROM 'users.csv' AS row "
    text += "MATCH (u:User {no: toInteger(row.no)}) SET u.seen = true"
    assessment = judge(text, options=RunOptions((tmp_path,)))
    assert assessment.effects == (f"about {rows:,} nodes changed",)
    assert ("large-change" in codes(assessment)) == held
    assert judge(text).effects == ("about 1 node changed for each row of the file",)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("rows", "expected"), [(500, []), (501, ["large-create"])])
def test_a_file_decides_how_much_a_load_creates(judge, estimator, tmp_path, line_end, rows, expected):
    (tmp_path / "new.csv").write_bytes(line_end.join(["no", *map(str, range(rows))]).encode())
    estimator.thresholds = Thresholds(created=1000)
    text = "LOAD CSV WITH HEADERS FROM 'file:///' + $name AS row CREATE (:Old {no: row.no}), (:New)"
    assessment = judge(text, quick=True, options=RunOptions((tmp_path,)), name="new.csv")
    assert codes(assessment) == expected
    assert all("about 1,000 nodes created: just over" in each.lower() for each in assessment.advice)
