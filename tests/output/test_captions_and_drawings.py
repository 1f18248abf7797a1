import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from ontoshell.model.schema import IndexInfo, LabelInfo, Link, Schema, TypeInfo
from ontoshell.model.values import Node, Path, Relationship
from ontoshell.output.captions import Captions
from ontoshell.output.charts import histogram
from ontoshell.output.drawing import drawing_of_schema
from ontoshell.output.formats import render_rows

HOSTILE = '"]; x --> y <b>&amp;\\N `|'
ADA, TEAM = Node(7, ("Person",), {"name": HOSTILE}), Node(9, ("Team",), {"title": "Core"})
ROWS = [[Path((ADA, TEAM), (Relationship(1, "MEMBER_OF", 7, 9, {}),))], [ADA]]


@pytest.mark.parametrize(
    ("label", "properties", "caption"),
    [
        ("Customer", {"fax": "030-0076545", "contactName": "Maria", "companyName": "Alfreds"}, "Alfreds"),
        ("Category", {"picture": "0x151C2F00", "categoryID": "1", "categoryName": "Beverages"}, "Beverages"),
        ("Order", {"shipName": "Vins", "customerID": "VINET", "orderID": "10248"}, "10248"),
        ("Person", {"id": 3, "last_name": "Lovelace", "first_name": "Ada"}, "Ada Lovelace"),
        ("Movie", {"tagline": "Hi", "title": "The Matrix", "name": ""}, "The Matrix"),
        ("Book", {"isbn": "978-3", "blurb": "Good"}, "978-3"),
        ("Plane", {"name": "unused", "make": "Airbus", "model": "A320"}, "Airbus A320"),
        (
            "Post",
            {"id": 5, "day": "2020-01-01", "region": "NULL", "text": "a long one", "lang": "Thai"},
            "Thai",
        ),
        ("Point", {"list": [1], "x": 0}, "0"),
        ("Empty", {}, "#4"),
        ("Odd", {"{0}name": "a\x1b[2J"}, "a\\u001b[2J"),
    ],
)
def test_captions(label, properties, caption):
    captions = Captions({"Plane": ("make", "model")})
    captions.learn([IndexInfo("isbn", "Book", ("isbn",), unique=True)])
    assert captions.of(Node(4, (label,), properties)) == caption


def test_mermaid_has_each_element_once_and_no_syntax_from_the_data():
    assert render_rows("mermaid", ["p"], ROWS).splitlines()[:4] == [
        "flowchart LR",
        '  n0("#34;#93;#59; x --#62; y #60;b#62;#38;amp#59;#92;N #96;#124;<br>#58;Person"):::label0',
        '  n1("Core<br>#58;Team"):::label1',
        '  n0 -->|"MEMBER_OF"| n1',
    ]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_shows_hostile_text_as_it_is():
    source = render_rows("dot", ["p"], ROWS)
    svg = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, text=True, check=True).stdout
    texts = [each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert texts == [HOSTILE, ":Person", "Core", ":Team", "MEMBER_OF"]


def test_markdown_and_vertical():
    rows = [[1, "a|b <i>*c*</i>\nSOME_TYPE"], [None, "_x_"]]
    assert render_rows("markdown", ["n", "text"], rows) == (
        "| n | text |\n|---:|---|\n| 1 | a\\|b \\<i\\>\\*c\\*\\</i\\>\\\\nSOME_TYPE |\n| null | \\_x\\_ |\n\n"
    )
    assert render_rows("vertical", ["n", "text"], rows[1:]).splitlines() == [
        "─[ row 1 ]".ljust(40, "─"),
        "n    │ null",
        "text │ _x_",
    ]


def test_a_schema_draws_a_subtypes_relationships_once():
    labels = (LabelInfo("Person", 5), LabelInfo("Actor", 3, parents=("Person",)), LabelInfo("Movie", 2))
    own = Link("Actor", "Movie", 4)
    acted = TypeInfo("ACTED_IN", 4, links=(Link("Person", "Movie", 4), own), own_links=(own,))
    drawing = drawing_of_schema(Schema(labels, (acted,)))
    names = {key: vertex.caption for key, vertex in drawing.vertices.items()}
    assert [(names[e.start], e.caption, names[e.end]) for e in drawing.edges.values()] == [
        ("Actor 3", "is a", "Person 5"),
        ("Actor 3", "ACTED_IN 4", "Movie 2"),
    ]


@pytest.mark.parametrize(
    "numbers", [[5], [0.0, 0.0], [0.1, 0.2, 0.3], [-7, 0, 2**63 - 1], [-1e308, 1e308], [1e9, 1e9 + 1e-6]]
)
def test_a_histogram_counts_every_number_in_few_bins(numbers):
    bins = histogram(numbers, 10)
    assert sum(each.size for each in bins) == len(numbers)
    assert len(bins) <= 11 and bins[0].size and bins[-1].size
