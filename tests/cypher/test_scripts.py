import pytest

from ontoshell.cypher.scripts import Splitter, is_complete, piece_at, split
from tests.cypher.streaming import split_by_character


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffa;;\r\n ;b", ["a", "b"]),
        (r"a ';\';' `;``` " + '";\\\\"; b', [r"a ';\';' `;``` " + '";\\\\"', "b"]),
        ("a // ;'\n/* ; **/ / 2; // end\n/* end */", ["a // ;'\n/* ; **/ / 2"]),
        ("a; // about a\n// about b\nb", ["a", "// about b\nb"]),
        ("a; /* about a */\nb; /* about c */ c", ["a", "b", "/* about c */ c"]),
        ("// gone\n:begin\r\nMATCH (n\n:A); :commit; b", [":begin", "MATCH (n\n:A)", ":commit", "b"]),
        (":param {a: 1, // one\n b: ';\n'}\nc", [":param {a: 1,       \n b: ';\n'}", "c"]),
        (":param a=>1+'x;y'// c\nb", [":param a=>1+'x;y'", "b"]),
        (":source ann's//x.cypher\nb", [":source ann's//x.cypher", "b"]),
        (":source 'a;b.cypher' // c\n:commit// d", [":source 'a;b.cypher'", ":commit"]),
        ("a; /* never closed", ["a", "/* never closed"]),
        ("a; /", ["a", "/"]),
        (":auto a\nb; :auto\nc; :autox\n:au", ["a\nb", "c", ":autox", ":au"]),
    ],
)
def test_pieces_are_the_same_however_the_text_arrives(text, expected):
    pieces = split(text)
    assert [piece.text for piece in pieces] == expected
    assert [piece.kind == "command" for piece in pieces] == [each.startswith(":") for each in expected]
    assert split_by_character(text) == pieces


def test_a_piece_is_given_as_soon_as_its_end_arrives():
    splitter = Splitter()
    given = [[piece.text for piece in splitter.feed(chunk)] for chunk in ("RETURN 1", ";", ":begin", "\n")]
    assert given == [[], ["RETURN 1"], [], [":begin"]]


def test_places():
    text = "\ufeffa;\r\n'한글';  b\n  c;"
    first, _, last = split(text)
    assert (first.line, first.column) == (1, 1)
    assert (text[slice(*last.span)], last.lead) == ("b\n  c", "'한글';  ")
    assert [last.locate(0), last.locate(4)] == [(2, 8), (3, 3)]


def test_completeness():
    complete = ["", "a;", "a; // b", ":begin", ":param {a: 1}", "// a"]
    unfinished = ["a", "a; b", "a ';", "a // ;", ":param {a: 1,", "/* a", ":param a => '"]
    assert [text for text in complete + unfinished if is_complete(text)] == complete


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("¦ a; b", "a"),
        ("a;¦ b", "a"),
        ("a; ¦b", "b"),
        ("a;\n¦\nb", "a"),
        ("a;\n¦  b", "b"),
        ("a; b;\n\n¦", "b"),
    ],
)
def test_the_piece_under_the_cursor(marked, expected):
    assert piece_at(marked.replace("¦", ""), marked.index("¦")).text == expected
