"""Points, type constraints and the loading flags, through the command."""

import pytest

from tests.cli.command import ontoshell

PLACES = """
CREATE CONSTRAINT placed FOR (p:Place) REQUIRE p.at IS :: POINT;
CREATE POINT INDEX near FOR (p:Place) ON (p.at);
CREATE (:Place {at: point({longitude: 12.5, latitude: 55, height: 3}), route: [point({x: 1, y: 2})]});
"""
READ = """
MATCH (p:Place) RETURN p.at AS at, p.route[0].crs AS crs;
SHOW CONSTRAINTS YIELD name, propertyType;
SHOW INDEXES YIELD name, type;
"""


def connect(dsn, *words):
    return ontoshell("connect", dsn, "--format", "jsonl", *words)


@pytest.mark.parametrize("dump_format", ["jsonl", "cypher"])
def test_a_dump_keeps_points_and_what_is_declared_about_them(builtin_database, dump_format):
    connect(builtin_database, "-c", PLACES)
    dump = ontoshell("dump", builtin_database, "--format", dump_format).out
    if dump_format == "jsonl":
        ontoshell("restore", builtin_database, "--graph", "copy", "-", stdin=dump)
    else:
        connect(builtin_database, "-c", ":graphs create copy")
        connect(builtin_database, "--graph", "copy", "-c", dump)
    assert connect(builtin_database, "--graph", "copy", "-c", READ).rows == [
        {"at": {"srid": 4979, "x": 12.5, "y": 55.0, "z": 3.0}, "crs": "cartesian"},
        {"name": "placed", "propertyType": "POINT"},
        {"name": "near", "type": "POINT"},
    ]


def test_the_flags_for_backslashes_and_batches(builtin_database, tmp_path):
    (tmp_path / "parts.csv").write_text('name,size\n"pipe 3\\", steel",4\nnut,0\n')
    load = (
        "LOAD CSV WITH HEADERS FROM 'parts.csv' AS row "
        "CALL (row) { CREATE (:Part {name: row.name, k: 8 / toInteger(row.size)}) } IN TRANSACTIONS OF 1 ROW"
    )
    words = ["--import-folder", tmp_path, "--commit-batches", "-c", load]
    assert "add --backslash-quotes" in connect(builtin_database, *words).err
    failed = connect(builtin_database, "--backslash-quotes", *words)
    assert failed.code == 1
    assert "The cause is in line 3 of parts.csv. The first batch stays committed." in failed.err
    ontoshell("import", builtin_database, tmp_path / "parts.csv", "--label", "Part", "--backslash-quotes")
    names = connect(builtin_database, "-c", "MATCH (p:Part) RETURN p.name AS name ORDER BY name").rows
    assert [row["name"] for row in names] == ["nut", 'pipe 3", steel', 'pipe 3", steel']
