"""Splitting, outlining and colouring TypeQL, with no database."""

import pytest

from ontoshell.model.languages import Language
from ontoshell.model.schema import LabelInfo, Schema
from ontoshell.typeql import outline
from ontoshell.typeql.completion import complete
from ontoshell.typeql.highlighting import highlight_line
from ontoshell.typeql.scripts import ScriptSplitter, is_complete, joined, split

SCRIPT = """RETURN 1; :language typeql; # a remark
# it's about this
match $end isa a, has b "end;
:x";

delete $end; # end;
end; # another
insert $x isa week-end; end;
define entity a;
:plan match $x isa a; limit 1;
:exec DELETE FROM t
  WHERE a # 1 = 0;
:language cypher
RETURN 2"""
PIECES = [
    (1, "RETURN 1"),
    (1, ":language typeql"),
    (2, '# it\'s about this\nmatch $end isa a, has b "end;\n:x";\n\ndelete $end; # end;'),
    (8, "insert $x isa week-end;"),
    (9, "define entity a;"),
    (10, ":plan match $x isa a; limit 1;"),
    (11, ":exec DELETE FROM t\n  WHERE a # 1 = 0"),
    (13, ":language cypher"),
    (14, "RETURN 2"),
]


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_a_script_splits_alike_however_it_arrives(size):
    splitter = ScriptSplitter(Language.CYPHER)
    pieces = [piece for at in range(0, len(SCRIPT), size) for piece in splitter.feed(SCRIPT[at : at + size])]
    pieces += splitter.finish()
    assert [(piece.line, piece.text) for piece in pieces] == PIECES
    assert all(SCRIPT.startswith(piece.text, piece.offset) for piece in pieces)


def test_joined_pieces_split_again():
    again = split(joined(split(SCRIPT, Language.CYPHER), Language.CYPHER), Language.CYPHER)
    assert [piece.text.rstrip(";") for piece in again] == [text.rstrip(";") for _, text in PIECES]


def test_only_end_completes_a_query():
    texts = ["match $x isa a;", "match $x isa a; end;", ":help", 'match $x has a "\nend;', "# hm"]
    assert [is_complete(text, Language.TYPEQL) for text in texts] == [False, True, True, False, True]


def test_a_functions_body_is_part_of_its_define():
    text = "define fun f() -> { a }: match $x isa a; limit 1; return { $x }; entity b; insert $y isa b;"
    assert [stage.name for stage in outline.stages_of(text)] == ["define", "insert"]


def test_parts_are_connected_through_any_statement():
    text = "match $a isa p; $b isa p; $c isa p, has n $_; ($a, $b) isa r, has n $_;"
    parts = outline.unconnected_parts(outline.stages_of(text))
    assert [outline.match_of(text, part) for part in parts] == [
        "match $a isa p; $b isa p; ($a, $b) isa r, has n $_;",
        "match $c isa p, has n $_;",
    ]


@pytest.mark.parametrize(
    ("text", "limited"),
    [
        ("match $x isa a; # all", "match $x isa a; limit 5;"),
        ('match $x isa a; fetch {"n": $x.n};', 'match $x isa a; limit 5; fetch {"n": $x.n};'),
        ("match $x isa a; delete $x;", None),
    ],
)
def test_a_limit_goes_before_fetch(text, limited):
    assert outline.with_limit(text, 5) == limited


def test_colours_follow_a_string_across_lines():
    line = 'b" isa! page-count @key 2024-01-02 # no'
    spans, state = highlight_line(line, highlight_line('match $x "a')[1])
    assert state == ""
    assert [(line[start:end], style) for start, end, style in spans] == [
        ('b"', "string"),
        ("isa!", "keyword"),
        ("page-count", "label"),
        ("@key", "function"),
        ("2024-01-02", "number"),
        ("# no", "comment"),
    ]


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("match $x has is", ["isbn-13"]),
        ("match $old isa a;\nend;\nmatch $our isa a; $o", ["$our"]),
        ("# m", []),
    ],
)
def test_completion(text, offered):
    found = complete(text, len(text), Schema(labels=(LabelInfo("isbn-13", 1),)))
    assert [item.text for item in found.items] == offered
