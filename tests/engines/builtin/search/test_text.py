import math

import pytest

from ontoshell.model.errors import Unsupported

SEARCH = "CALL db.index.fulltext.queryNodes('f', $q) YIELD node, score RETURN node.k, score"
BOOKS = [
    {"k": 1, "title": "Moss and Ferns", "tags": ["green plants", "shade"]},
    {"k": 2, "title": "The moss-covered stone's tale"},
    {"k": 3, "title": "ÉCOLE 3.14 <b>a/b</b> 東京", "tags": "stone"},
    {"k": 4, "title": 7},
]


@pytest.fixture
def books(graph):
    graph("CREATE FULLTEXT INDEX f FOR (n:Book|Paper) ON EACH [n.title, n.tags]")
    graph("UNWIND $books AS book CREATE (n:Book) SET n = book", books=BOOKS)
    return graph


def found(graph, query):
    return sorted(key for key, _ in graph(SEARCH, q=query))


def test_queries(books):
    expected = {
        "MOSS": [1, 2],
        "ferns tale": [1, 2],
        "moss AND ferns": [1],
        "moss && !ferns": [2],
        "+moss -ferns stone": [2],
        "stone OR moss AND shade": [1],
        "stone OR (moss AND shade)": [1, 3],
        "NOT moss": [],
        '"moss covered"': [2],
        '"covered moss"': [],
        '"plants shade"': [],
        "ferns-tale": [1, 2],
        "tags:stone": [3],
        "title:(stone ferns)": [1],
        "absent:moss": [],
        "stone's": [2],
        "sto*": [2, 3],
        "*ER?S": [1],
        "*:*": [1, 2, 3],
        "fenrs~1": [1],
        "frens~ AND mos~2": [1],
        "fxxns~1": [],
        "école": [3],
        "3.14 AND b AND 京": [3],
        r"a\/b": [3],
        r"moss\*": [1, 2],
        "moss - ferns": [1, 2],
        "7": [],
        "' & | ,": [],
        "": [],
    }
    assert {query: found(books, query) for query in expected} == expected


def test_scores_are_bm25(books):
    def score(holders, length):  # of 3 titles, with 3, 5 and 8 words
        return pytest.approx(
            math.log(1 + (3.5 - holders) / (holders + 0.5)) / (1.3 + 0.9 * length / (16 / 3))
        )

    assert books(SEARCH, q="moss") == [(1, score(2, 3)), (2, score(2, 5))]
    assert [key for key, _ in books(SEARCH, q="ferns tale^5")] == [2, 1]
    paged = "CALL db.index.fulltext.queryNodes('f', 'moss', {skip: 1, limit: 1}) YIELD node RETURN node.k"
    assert books.column(paged) == [2]


def test_what_is_refused_is_named(books):
    for query, words in {
        "/mo.s/": "regular expression",
        "k:[1 TO 2]": "range",
        '"a b"~2': "proximity",
    }.items():
        error = books.error(SEARCH, q=query)
        assert isinstance(error, Unsupported)
        assert words in error.message
    for query in ('"moss', "(moss", "moss)", "moss AND", "OR moss", "title:", "()x^", "~", "a:b:c", "moss\\"):
        assert "The full-text query" in books.error(SEARCH, q=query).message
    analyzer = (
        "CREATE FULLTEXT INDEX FOR (n:A) ON EACH [n.a] OPTIONS {indexConfig: {`fulltext.analyzer`: 'cjk'}}"
    )
    assert "cjk is not supported" in books.error(analyzer).message
    assert "skip and limit" in books.error("CALL db.index.fulltext.queryNodes('f', 'a', {top: 1})").message


def test_a_node_is_found_once_while_it_has_any_of_the_labels(books):
    books("CREATE (:Book:Paper {k: 5, title: 'lichen'})")
    books("MATCH (n {k: 5}) SET n.title = 'algae'")
    assert (found(books, "lichen"), found(books, "algae")) == ([], [5])
    books("MATCH (n {k: 5}) REMOVE n:Book")
    assert found(books, "algae") == [5]
    books("MATCH (n {k: 5}) DELETE n")
    assert found(books, "algae") == []


def test_a_phrase_at_the_end_of_a_long_text(books):
    books("CREATE (:Book {k: 5, title: $text})", text="x" * 3000 + " la" * 20_000 + " fin")
    assert (found(books, '"la fin"'), found(books, '"fin la"'), found(books, "x" * 3000)) == ([5], [], [5])


def test_analyzers(graph):
    graph("CREATE (:A {k: 1, a: 'The Running of Élan2'})")
    hits = {}
    for analyzer in graph.column("CALL db.index.fulltext.listAvailableAnalyzers() YIELD analyzer"):
        graph(
            "CREATE FULLTEXT INDEX f FOR (n:A) ON EACH [n.a] "
            "OPTIONS {indexConfig: {`fulltext.analyzer`: $a}}",
            a=analyzer,
        )
        assert found(graph, '"The Running of Élan2"') == [1]
        hits[analyzer] = [word for word in ("the", "runs", "elan2", "élan") if found(graph, word)]
        graph("DROP INDEX f")
    assert [hits[each] for each in ("standard", "english", "standard-folding", "simple", "whitespace")] == [
        [],
        ["runs"],
        ["elan2"],
        ["the", "élan"],
        [],
    ]


def test_relationships_and_the_statement_that_makes_the_index_again(graph):
    graph("CREATE (a)-[:SAID {words: 'hello'}]->(a), (a)-[:`WROTE TO` {words: 'hello there'}]->(a)")
    graph(
        "CREATE FULLTEXT INDEX f FOR ()-[r:SAID|`WROTE TO`]-() ON EACH [r.words] "
        "OPTIONS {indexConfig: {`fulltext.analyzer`: 'german'}}"
    )
    listing = "SHOW FULLTEXT INDEXES YIELD labelsOrTypes, options, createStatement"
    ((types, options, statement),) = before = graph(listing)
    assert (types, options["indexConfig"]["fulltext.analyzer"]) == (["SAID", "WROTE TO"], "german")
    graph("DROP INDEX f")
    graph(statement)
    assert graph(listing) == before
    search = (
        "CALL db.index.fulltext.queryRelationships('f', 'hello') YIELD relationship RETURN type(relationship)"
    )
    assert graph.column(search) == ["SAID", "WROTE TO"]


@pytest.mark.parametrize("mixed", [False, True], ids=["typed", "mixed"])
def test_a_text_index_serves_substrings(graph_with, mixed):
    graph = graph_with("pg_trgm")
    (notice,) = graph.run("CREATE TEXT INDEX t FOR (n:Book) ON (n.title)").notices
    assert "will use pg_trgm" in notice
    graph(
        "UNWIND range(1, 3000) AS k "
        "CREATE (:Book {title: CASE WHEN k = 1 AND $mixed THEN 1 ELSE 'book ' + k END})",
        mixed=mixed,
    )
    graph("CREATE (:Book {title: reduce(s = '', i IN range(1, 300) | s + randomUUID())})")
    graph.engine.refresh_statistics(graph.name)
    graph.sql("SET enable_seqscan = off")
    for test, operand in (
        ("CONTAINS", "k 2345"),
        ("ENDS WITH", " 2345"),
        ("STARTS WITH", "book 2345"),
        ("=", "book 2345"),
    ):
        query = f"MATCH (n:Book) WHERE n.title {test} $part RETURN n.title"
        assert graph.column(query, part=operand) == ["book 2345"]
        assert "Index Cond" in str(graph.engine.explain(graph.name, query, {"part": operand}))
    graph("DROP INDEX t")
    assert graph.sql(
        "SELECT count(*) FROM pg_index WHERE indrelid = $1::regclass", graph.tables.labels["Book"]
    ) == [(1,)]


def test_a_text_index_says_when_it_cannot(plain_graph):
    (notice,) = plain_graph.run("CREATE TEXT INDEX FOR (n:Book) ON (n.title)").notices
    assert "CONTAINS and ENDS WITH will read the whole label" in notice
    assert "pg_trgm" in notice
