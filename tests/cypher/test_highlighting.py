import pytest

from ontoshell.cypher.highlighting import highlight_line


def styled(text):
    found, state = {}, ""
    for line in text.split("\n"):
        spans, state = highlight_line(line, state)
        for start, end, style in spans:
            found.setdefault(style, []).append(line[start:end])
    return found


@pytest.mark.parametrize(
    ("text", "style", "expected"),
    [
        ("match (n:A|B {k: v})-[:T]->(사람:`a b`)", "label", ["A", "B", "T", "`a b`"]),
        ("match (n:A {k: v, limit: 1}) return n.set", "property", ["k", "limit", "set"]),
        ("match (n {k: v}) return n AS end", "variable", ["n", "v", "n", "end"]),
        ("MATCH (n) WHERE (n.a) IN [1] RETURN count(n)", "keyword", ["MATCH", "WHERE", "IN", "RETURN"]),
        ("RETURN count(*), date.truncate('day')", "function", ["count", "date", ".", "truncate"]),
        ("RETURN 1.5 =~ $p + 0x1F", "number", ["1.5", "0x1F"]),
        ("RETURN 'a\n// b\\'\nc' // d", "string", ["'a", "// b\\'", "c'"]),
        ("RETURN /* a\n; */ 1 /* b */ // c", "comment", ["/* a", "; */", "/* b */", "// c"]),
        (":begin\nMATCH (n\n:A) RETURN n; :commit", "command", [":", "begin", ":", "commit"]),
        ("/* a\n*/ :param {a:\n b}\n:use x", "command", [":", "param", ":", "use"]),
        ("CREATE ({\n  key: other\n})", "property", ["key"]),
    ],
)
def test_styles(text, style, expected):
    assert styled(text)[style] == expected


def test_the_state_is_empty_again_after_a_statement():
    assert highlight_line("MATCH (n {a: 'x'}) RETURN [n;")[1] == ""
