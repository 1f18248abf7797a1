"""Files as people save them, with no database."""

import gzip
import json

import pytest

from ontoshell.files.json_values import json_items
from ontoshell.files.source import open_source
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Temporal
from ontoshell.transfer.cell_types import CELL_TYPES
from ontoshell.transfer.columns import Column
from ontoshell.transfer.tables import Layout, open_table


def inferred(cells, separator=","):
    column = Column("c", "f", separator, ())
    for at, cell in enumerate(cells):  # one batch each, as the whole column must count
        column.observe([at + 2], [cell])
    column.infer()
    if doubt := column.doubt():
        return {each.name for each in doubt[1]}
    return column.read(range(len(cells)), cells)


def dates(*texts, kind="date"):
    return [Temporal(kind, text) for text in texts]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1", "-20", None, " 3 ", ""], ",", [1, -20, None, 3, None]),
        (["10115", "01067"], ",", ["10115", "01067"]),
        (["1", "2.5", "1e-05"], ",", [1.0, 2.5, 1e-05]),
        (["1", "9223372036854775808"], ",", ["1", "9223372036854775808"]),
        (["0.5", "9007199254740993"], ",", ["0.5", "9007199254740993"]),
        (["+4930123", "12E3"], ",", ["+4930123", "12E3"]),
        (["1", "n/a"], ",", ["1", "n/a"]),
        (["TRUE", "false"], ",", [True, False]),
        (["NO", "yes"], ",", ["NO", "yes"]),
        (["1,234.5", "7"], ",", [1234.5, 7.0]),
        (["1,234", "1,234,567"], ",", [1234, 1234567]),
        (["1.234"], ",", [1.234]),
        (["1.234,5", "7"], ";", [1234.5, 7.0]),
        (["1,234", "2,5"], ";", [1.234, 2.5]),
        (["13/02/2024", "01/02/2024"], ",", dates("2024-02-13", "2024-02-01")),
        (["01/02/2024", "2/13/2024"], ",", dates("2024-01-02", "2024-02-13")),
        (["01/01/2024"], ",", dates("2024-01-01")),
        (["5 Jan 2024"], ",", dates("2024-01-05")),
        (["2024-02-30"], ",", ["2024-02-30"]),
        (["01/02/24"], ",", ["01/02/24"]),
        (
            ["2024-01-02", "2024-01-02 1:05:00.50 PM"],
            ",",
            dates("2024-01-02T00:00", "2024-01-02T13:05:00.500", kind="localdatetime"),
        ),
        (["2024-01-02 10:00:00+00"], ",", dates("2024-01-02T10:00Z", kind="datetime")),
        ([1, 2.5], None, [1.0, 2.5]),
        (["1", ""], None, ["1", ""]),
        ([1, "a", [1]], None, [1, "a", [1]]),
        (["2024-01-02", None], None, [*dates("2024-01-02"), None]),
        # Asked about:
        (["01/01/2024", "01/02/2024"], ",", {"date-dmy", "date-mdy", "string"}),
        (["1,234"], ",", {"integer", "float-comma", "string"}),
        (["1.234"], ";", {"float", "integer-comma", "string"}),
        (["2", "1,5"], ",", {"float-comma", "string"}),
    ],
)
def test_a_type_comes_from_the_whole_column(cells, separator, expected):
    found = inferred(cells, separator)
    assert found == expected if isinstance(expected, set) else repr(found) == repr(expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [("integer", "1,5"), ("integer", "1.5"), ("float", "1,5"), ("float-comma", "1.5"), ("float", "1e999")],
)
def test_a_chosen_type_never_misreads_a_sign(name, text):
    with pytest.raises(ValueError):
        CELL_TYPES[name].read(text)


def rows(path, **layout):
    with open_source(str(path)) as source:
        return [
            dict(zip(batch.columns, row, strict=True))
            for batch in open_table(source, Layout(**layout)).batches()
            for row in zip(*batch.columns.values(), strict=True)
        ]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ('\ufeffid,name\r\n1,"A, b"\r\n\r\n,\r\n2,\r\n', {}),
        ("id;name;\n1;A, b;\n2;;", {}),
        ("sep=|\nid|name\n1|A, b\n2|\n", {}),
        ("id\tname\r1\tA, b\r2\t\r", {}),
        ('id, name\n1, "A, b"\n2, \n', {}),
        (gzip.compress(b'id,name\n1,"A, b"\n2,\n'), {}),
        ('Report\n\nid,name\n1,"A, b"\n2,\nTotal,2\n', {"skip": 1, "footer": 1}),
        ('1,"A, b"\n2,\n', {"header": ("id", "name")}),
        ("id,name\n1,A, b\n2,\n", {"overflow": "NAME"}),
        ('[{"id": "1",\n "name": "A, b"}, {"id": "2"}]', {}),
        ('{"id": "1", "name": "A, b"}\r\n\r\n{"id": "2", "name": null}', {}),
    ],
)
def test_each_way_of_saving_gives_the_same_rows(saved, content, layout):
    assert rows(saved(content), **layout) == [{"id": "1", "name": "A, b"}, {"id": "2", "name": None}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Report\nid;name\n1;a\n", "add --skip 1"),
        ("Report,,\nid,name,age\n1,a,2\n", "add --skip 1"),
        ("1,a\n2,b\n", "--header"),
        ("id,id\n1,2\n", 'two columns called "id"'),
        ("id,name\n1,a,b\n", "Line 2 of rows.csv has 3 fields"),
        ("id,name\n1,a\nid,name\n", "Line 3 of rows.csv repeats the header"),
        ("id,n\n1,5\nTotal,5\n", "--footer 1"),
        ("a,b;c\n1,2;3\n", "--separator ',' or --separator ';'"),
        ('id,name\n1,"a\n', "Line 2 of rows.csv opens a quoted field"),
        ("id,name\n1,é\n".encode("cp1252"), "--encoding cp1252"),
        (gzip.compress(b"id\n" + b"1\n" * 999)[:-9], "cut off"),
        ("", "is empty"),
        ('[{"a": 1},\n{"a": 2}', "Line 2 of rows.csv is not valid JSON. It ends too early"),
        ('[{"a": 1},\n7]', "Line 2 of rows.csv is not a JSON object"),
        ('{"a": 1}\n{"a": 9223372036854775808}', "Line 2 of rows.csv: The integer"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(StatementError) as caught:
        rows(saved(content))
    assert message in caught.value.message


def test_json_values_may_span_chunks(saved):
    items = [{"n": n * 1.5, "text": 'é"' * (200_000 if n == 9 else n % 50)} for n in range(3000)]
    with open_source(str(saved(json.dumps(items, indent=1)))) as source:
        assert list(json_items(source)) == [(2 + 4 * at, item) for at, item in enumerate(items)]
