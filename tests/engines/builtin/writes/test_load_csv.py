import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.engines.writing import csv_loading

READ = "LOAD CSV WITH HEADERS FROM 'file:///people.csv' AS row RETURN row.name, row.age"
PEOPLE = [("Ann", "30"), ('김, "Bo"\nb', None)]
CLEAN = 'name,age\nAnn,30\n"김, ""Bo""\nb",\n'


@pytest.fixture
def folder(graph, tmp_path):
    folder = tmp_path / "import me"
    folder.mkdir()
    graph.options = RunOptions(import_folders=(folder,))
    return folder


@pytest.fixture
def save(folder):
    return lambda text, name="people.csv", encoding="utf-8": (folder / name).write_bytes(
        text.encode(encoding)
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n").replace("\r\nb", "\nb"),
        CLEAN.replace("\n", "\r").replace("\rb", "\nb"),
        CLEAN.rstrip("\n"),
        "\n" + CLEAN.replace("30\n", "30\n\n,\n  \n") + "\n,\n",
        CLEAN.replace("name,age", '"name","age"').replace("30", '"30"'),
        CLEAN.replace('b",', 'b"'),
        CLEAN.replace("name,age", "Name ,AGE"),
        'name;age\nAnn;30\n"김, ""Bo""\nb";\n',
        'sep=|\n"name"|"age"\nAnn|30\n"김, ""Bo""\nb"|\n',
        'age\tname\t\n30\tAnn\t\n\t"김, ""Bo""\nb"\t\n',
        'age, name\n30, Ann\n, "김, ""Bo""\nb"\n',
    ],
)
def test_a_file_however_it_was_saved(graph, save, text):
    save(text)
    assert graph(READ) == PEOPLE


def test_an_empty_field_is_null_and_a_quoted_one_is_empty(graph, save):
    save('a,,"",c:\\dir\\,"\t",5" nail\nshort\n')
    assert graph.column("LOAD CSV FROM 'people.csv' AS row RETURN row") == [
        ["a", None, "", "c:\\dir\\", "\t", '5" nail'],
        ["short"],
    ]


def test_a_short_row_gives_nulls_and_a_long_one_a_notice(graph, save):
    save("name,age\nAnn\nBob,9,extra\n")
    result = graph.run("LOAD CSV WITH HEADERS FROM 'people.csv' AS row RETURN row, row.city")
    assert [tuple(row) for row in result] == [
        ({"name": "Ann", "age": None}, None),
        ({"name": "Bob", "age": "9"}, None),
    ]
    assert result.notices == [
        'people.csv has no column "city", so it was null in every row.',
        "people.csv has more fields than headers in 1 of its lines, first in line 3. "
        "The extra fields were left out.",
    ]


def test_what_was_inferred_is_said(graph, save):
    save("Name;age\nAnn;30\n")
    assert graph.run(READ).notices == [
        "people.csv was read with FIELDTERMINATOR ';'.",
        'The column "Name" of people.csv was read as "name".',
    ]


@pytest.mark.parametrize(
    "query",
    [
        "LOAD CSV WITH HEADERS FROM 'people.csv' AS row RETURN row",
        "LOAD CSV FROM 'people.csv' AS row RETURN row[1]",
        "LOAD CSV WITH HEADERS FROM 'people.csv' AS row FIELDTERMINATOR ',' RETURN row.age",
    ],
)
def test_a_separator_that_cannot_be_inferred_is_asked_for(graph, save, query):
    save("name;age\nAnn;30\n")
    assert "FIELDTERMINATOR ';'" in graph.error(query).message


def test_another_separator(graph, save):
    save("name\tage\nA,nn\t30\n")
    assert graph(READ.replace("AS row", r"AS row FIELDTERMINATOR '\t'")) == [("A,nn", "30")]


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        ("Staff report\n\nname;age\nAnn;30\n", "utf-8", "headers of people.csv seem to be in line 3"),
        ("Name,NAME,age\nAnn,Bo,30\n", "utf-8", 'both "Name" and "NAME"'),
        ("name,name,age\nAnn,Bo,30\n", "utf-8", 'two columns called "name"'),
        ("name,age\nZoë,30\n", "cp1252", "not UTF-8"),
        ("name,age\nAnn,30\n", "utf-16", "not UTF-8"),
        ("name,age\nAnn,30\n", "utf-16-le", "NUL"),
        ('name,age\nAnn,30\n"Bob,9\nCy,1\n', "utf-8", "Line 3 of people.csv opens a quoted field"),
        ('name,age\n"A "B" C",30\n', "utf-8", "Line 2 of people.csv has text after a closing quote"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(graph, save, text, encoding, words):
    save(text, encoding=encoding)
    assert (
        words
        in graph.error(READ.replace("RETURN row.name, row.age", "CREATE ({n: row.name, a: row.age})")).message
    )
    assert graph.column("MATCH (n) RETURN count(n)") == [0]


@pytest.mark.parametrize("text", ["", "name,age\n"])
def test_a_file_with_no_records(graph, save, text):
    save(text)
    assert graph(READ) == []


def test_the_ways_to_name_a_file(graph, folder, save):
    (folder / "sub").mkdir()
    save("x\n", "sub/a b%.csv")
    path = folder / "sub/a b%.csv"
    for url in (
        "sub/a b%.csv",
        "file:///sub/a%20b%25.csv",
        "file:/sub/../sub/a b%.csv",
        str(path),
        path.as_uri(),
    ):
        assert graph.column("LOAD CSV FROM $url AS row RETURN row[0]", url=url) == ["x"]


def test_nothing_outside_the_folders_is_read(graph, folder, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_text("private\n")
    (folder / "link.csv").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    urls = [
        "../outside.csv",
        "file:///%2e%2e/outside.csv",
        "link.csv",
        "up/outside.csv",
        str(outside),
        outside.as_uri(),
    ]
    for url in urls:
        assert "--import-folder" in graph.error("LOAD CSV FROM $url AS row RETURN row", url=url).message
    graph.options = RunOptions(import_folders=(folder, tmp_path))
    assert graph.column("LOAD CSV FROM 'link.csv' AS row RETURN row") == [["private"]]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("absent.csv", "There is no file absent.csv"),
        (".", "There is no file"),
        (None, "got null"),
    ],
)
def test_what_is_no_file(graph, folder, url, words):
    assert words in graph.error("LOAD CSV FROM $url AS row RETURN row", url=url).message


def test_each_row_may_name_its_own_file(graph, save):
    save("1\n2\n", "a.csv")
    save("3\n", "b.csv")
    query = "UNWIND ['b', 'a', 'b'] AS name LOAD CSV FROM name + '.csv' AS row RETURN name, row[0]"
    assert graph(query) == [("b", "3"), ("a", "1"), ("a", "2"), ("b", "3")]


def test_records_find_nodes_by_converted_fields(graph, save):
    graph("UNWIND [1, 2, 3] AS k CREATE (:P {k: k})")
    save("a,b\n3,1\n1,9\n1,2\n")
    result = graph.run(
        "LOAD CSV WITH HEADERS FROM 'people.csv' AS row MATCH (a:P {k: toInteger(row.a)}), "
        "(b:P {k: toInteger(row.b)}) CREATE (a)-[:K]->(b) WITH DISTINCT * RETURN *"
    )
    assert result.columns == ("a", "b", "row")
    assert [(a.properties["k"], b.properties["k"]) for a, b, _ in result] == [(3, 1), (1, 2)]


def test_a_look_at_the_first_rows_reads_no_further(graph, save):
    save('1\n2\n3\n"never closed')
    assert graph.column("LOAD CSV FROM 'people.csv' AS row RETURN row[0] SKIP 1 LIMIT 2") == ["2", "3"]
    assert "never closed" in graph.error("LOAD CSV FROM 'people.csv' AS row RETURN count(*) LIMIT 2").message


def test_a_read_only_session_can_look_at_a_file(graph, save):
    save(CLEAN)
    graph.sql("SET default_transaction_read_only = on")
    assert graph(READ) == PEOPLE


def test_a_large_file_through_several_clauses(graph, save, monkeypatch):
    monkeypatch.setattr(csv_loading, "_BATCH_RECORDS", 100)
    text = "a,b\n" + "".join(f"{i % 50},{i % 7}\n" for i in range(700))
    save(text)
    progress = []
    graph.options = RunOptions(graph.options.import_folders, lambda *report: progress.append(report))
    assert graph(
        "LOAD CSV WITH HEADERS FROM 'people.csv' AS row "
        "MERGE (a:A {k: toInteger(row.a)}) MERGE (b:B {k: row.b}) "
        "MERGE (a)-[r:R]->(b) ON CREATE SET r.n = 1 ON MATCH SET r.n = r.n + 1 "
        "WITH collect(DISTINCT b) AS bs FOREACH (b IN bs | SET b.seen = true) RETURN size(bs)"
    ) == [(7,)]
    assert graph("MATCH (:A)-[r]->(:B {seen: true}) RETURN count(r), min(r.n), max(r.n)") == [(350, 2, 2)]
    assert progress[-1] == (len(text), len(text))
    assert graph.sql("SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()") == [(0,)]


def test_linenumber_is_where_the_row_starts(graph, save):
    save('name\nAnn\n\n"B\no"\nAnn\n')
    load = "LOAD CSV WITH HEADERS FROM 'people.csv' AS row "
    assert graph.column(load + "RETURN linenumber()") == [2, 4, 6]
    assert graph(load + "WITH * WHERE linenumber() <> 4 WITH DISTINCT * RETURN *") == [({"name": "Ann"},)]
    assert graph(load + "WITH row WHERE linenumber() = 6 RETURN *") == [({"name": "Ann"},)]
    graph(
        load + "MERGE (p:P {name: row.name}) ON CREATE SET p.first = linenumber() SET p.last = linenumber()"
    )
    assert graph("MATCH (p:P) RETURN p.first, p.last ORDER BY p.first") == [(2, 6), (4, 4)]
    assert "linenumber() AS line" in graph.error(load + "WITH row RETURN linenumber()").message


def test_file_is_the_path_as_the_statement_names_it(graph, save):
    save("name\nAnn\n")
    load = "UNWIND ['people.csv', 'file:///people.csv'] AS url LOAD CSV WITH HEADERS FROM url AS row "
    graph(load + "CREATE (:P {source: file()})")
    assert graph.column("MATCH (p:P) RETURN p.source ORDER BY p.source") == ["/people.csv", "people.csv"]
    assert graph(load + "WITH * WHERE file() = url RETURN *") == [({"name": "Ann"}, "people.csv")]


def test_in_transactions_is_one_transaction_and_says_so(graph, save):
    load = """LOAD CSV FROM 'people.csv' AS row
        CALL (row) { CREATE (:P {n: 6 / toInteger(row[0])}) } IN TRANSACTIONS OF 1 ROW"""
    save("1\n2\n0\n")
    assert graph.error(load).kind == "DivisionByZero"
    save("1\n2\n3\n")
    assert "one transaction" in graph.run(load).notices[0]
    assert graph.column("MATCH (p:P) RETURN p.n ORDER BY p.n") == [2, 3, 6]


@pytest.mark.parametrize(
    "field", ["7", " -1.5e3 ", ".5", "5.", "+2", "1,000", "12 kg", "n/a", "\uff11", "1_0", "0x1F", "1e", "-"]
)
@pytest.mark.parametrize(("headers", "column"), [("WITH HEADERS", "row.n"), ("", "row[1]")])
def test_a_notice_names_a_number_that_is_lost(graph, save, field, headers, column):
    save(("name,n\n" if headers else "\n") + f'Ann,1\nBo,"{field}"\nCy,\nDi\n')
    result = graph.run(f"LOAD CSV {headers} FROM 'people.csv' AS row RETURN toFloat({column})")
    _, (number,), *_ = result
    assert [f'first "{field}" in line 3' in notice for notice in result.notices] == [True] * (number is None)
