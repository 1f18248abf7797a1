import csv
import io
import json

import pytest
from wcwidth import wcswidth

from ontoshell.model.values import Node, Path, Relationship, Temporal
from ontoshell.output import DRAWING_FORMATS
from ontoshell.output.formats import FORMATS, render_rows, write_rows
from ontoshell.output.text import clipped
from ontoshell.output.values import cell_text

ANN, BOB = Node(1, ("P", "my label"), {"name": "Ann"}), Node(2, (), {})
KNOWS = Relationship(7, "KNOWS", 2, 1, {"since": Temporal("date", "2020-01-31")})
PATH = Path((ANN, BOB), (KNOWS,))


def written(format, columns, *batches):
    out = io.BytesIO()
    assert write_rows(format, columns, batches, out) == sum(map(len, batches))
    return out.getvalue().decode()


def test_jsonl_keeps_order_integers_and_floats():
    row = [2**63 - 1, 2.0, 1e300, 'a,\n  "b"', None, True]
    line = written("jsonl", ["z", "100%", "b", "%s", "n", "t"], [row])
    assert line.startswith('{"z":9223372036854775807,"100%":2.0,')
    assert [(value, type(value)) for value in json.loads(line).values()] == [(v, type(v)) for v in row]


def test_json_names_what_it_has_no_number_for():
    rows = [[float("nan")], [None], [float("-inf")], [2**70]]
    assert [row["x"] for row in json.loads(written("json", ["x"], rows[:3], [], rows[3:]))] == [
        "NaN",
        None,
        "-Infinity",
        2**70,
    ]


def test_graph_values_as_json():
    assert json.loads(written("jsonl", ["p"], [[PATH]]))["p"] == {
        "nodes": [
            {"id": 1, "labels": ["P", "my label"], "properties": {"name": "Ann"}},
            {"id": 2, "labels": [], "properties": {}},
        ],
        "relationships": [
            {"id": 7, "type": "KNOWS", "start": 2, "end": 1, "properties": {"since": "2020-01-31"}}
        ],
    }


@pytest.mark.parametrize(("format", "separator"), [("csv", ","), ("tsv", "\t")])
def test_delimited_text_reads_back(format, separator):
    texts = ["up\ndown", "a\tb", 'say "hi", go', "c:\\dir", "a\rb", " x ", "倉庫\x1b"]
    text = written(format, [*texts, "list"], [[*texts, [1, "p,q", None]]])
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    assert rows == [[*texts, "list"], [*texts, '[1,"p,q",null]']]


def test_csv_tells_null_from_empty_and_keeps_a_lone_null_row():
    assert written("csv", ["a", "b", "c"], [[None, "", False]]) == 'a,b,c\n,"",false\n'
    assert written("csv", ["a"], [[None]]) == 'a\n""\n'


def test_csv_defuses_formulas_and_leaves_numbers():
    row = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-5", -5, -0.5]
    assert written("csv", ["=h", *"abcdefg"], [row]).splitlines() == [
        "'=h,a,b,c,d,e,f,g",
        "'=1+1,'+A1,'-2+3,'@SUM(A1),' =1,-5,-5,-0.5",
    ]


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("csv", "a,b\n"),
        ("tsv", "a\tb\n"),
        ("json", "[]\n"),
        ("jsonl", ""),
        ("plain", ""),
        ("table", "┌───┬───┐\n│ a │ b │\n├───┼───┤\n└───┴───┘\n"),
    ],
)
def test_no_rows(format, expected):
    assert written(format, ["a", "b"]) == expected
    assert written(format, []) == ""


def test_plain_is_cypher_shells():
    row = ['say "hi"', None, True, 1.5e10, 1e-4, [1, "a"], PATH]
    assert written("plain", list("abcdefg"), [row]).splitlines() == [
        "a, b, c, d, e, f, g",
        '"say \\"hi\\"", NULL, TRUE, 1.5E10, 1.0E-4, [1, "a"], '
        '(:P:`my label` {name: "Ann"})<-[:KNOWS {since: 2020-01-31}]-()',
    ]


def test_a_table_is_aligned_in_terminal_cells():
    lines = written(
        "table", ["名前", "n"], [["倉庫", 1], ["e\u0301", 22], ["🌲", None], ["a\nb", 0.5]]
    ).splitlines()
    assert {wcswidth(line) for line in lines} == {15}
    assert lines[3] == "│ 倉庫 │    1 │"


def test_a_table_starts_again_when_a_late_row_is_wider():
    lines = written("table", ["a"], [["x"]] * 10_000, [["wider"]]).splitlines()
    assert lines[-7:] == ["│ x │", "└───┘", "┌───────┐", "│ a     │", "├───────┤", "│ wider │", "└───────┘"]


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_reaches_a_terminal(format):
    hostile = "\x1b[2J\x9b\x07\u202e"
    text = render_rows(format, [hostile], [[hostile], [{hostile: Node(1, (hostile,), {})}]])
    if format in ("markdown", *DRAWING_FORMATS):  # Each escapes the backslashes in its own way.
        assert "u001b" in text and "u202e" in text
    else:
        assert text.count("\\u001b[2J\\u009b\\u0007\\u202e") >= 3
    assert not set(text) & set("\x1b\x9b\x07\u202e")


def test_a_string_is_quoted_only_where_it_would_mislead():
    assert list(map(cell_text, ["it's", "null", None, "", "a ", ["it's"]])) == [
        "it's",
        "'null'",
        "null",
        "''",
        "'a '",
        "['it\\'s']",
    ]


@pytest.mark.parametrize(
    ("text", "cells", "expected"),
    [("abcd", 4, "abcd"), ("abcde", 4, "abc…"), ("倉庫倉", 4, "倉…"), ("ab", 0, "")],
)
def test_clipping(text, cells, expected):
    assert clipped(text, cells) == expected


@pytest.mark.parametrize(
    "value", ["a b", "", " a", "a ", "=1", "-x", "\u00a0@", "a;b", -1, 2.0, float("inf"), True]
)
def test_csv_writes_a_value_alike_in_a_plain_column_and_a_mixed_one(value):
    assert written("csv", ["a"], [[value], [[]]]) == written("csv", ["a"], [[value]]) + "[]\n"
