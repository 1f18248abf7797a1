import pytest

from ontoshell.cypher.completion import complete, signature_at
from ontoshell.model.schema import LabelInfo, Link, PropertyInfo, RoleInfo, Schema, TypeInfo

NAME = PropertyInfo("name", "STRING")
SCHEMA = Schema(
    labels=(
        LabelInfo("Person", 5, (NAME,), abstract=True),
        LabelInfo(
            "Employee", 5, (PropertyInfo("name", "STRING", "Person"), PropertyInfo("hired on")), ("Person",)
        ),
        LabelInfo("Team", 2, (PropertyInfo("budget", "FLOAT"),)),
        LabelInfo("회의 실", 1, (PropertyInfo("층"),)),
    ),
    types=(
        TypeInfo("MEMBER_OF", 5, (PropertyInfo("since"),), (Link("Employee", "Team", 5),)),
        TypeInfo("BOOKS", 1, (), (Link("Team", "회의 실", 1),)),
        TypeInfo("MENTORS", 0, roles=(RoleInfo("mentor", "Person"), RoleInfo("pupil", "Employee"))),
    ),
)
COMMANDS = {":begin": "Open a transaction", ":use": "Switch graph", ":plan": "Show the plan"}
EMPLOYEE = ["`hired on`", "name"]


def offered(marked):
    text, offset = marked.replace("¦", ""), (marked + "¦").index("¦")
    return complete(text, offset, SCHEMA, ["low", "my key"], COMMANDS, {":use": ["demo", "default", "x"]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (:", ["Person", "Employee", "Team", "`회의 실`"]),
        ("MATCH (n:$an", ["$any("]),
        ("MATCH p = ALL ", ["SHORTEST"]),
        ("MATCH (n) ORD", ["ORDER BY"]),
        ("RETURN normalize('a', NFK", ["NFKC", "NFKD"]),
        ("RETURN trim(LEA", ["LEADING"]),
        ("RETURN 1 IS :: PO", ["POINT"]),
        ("CREATE CONSTRAINT FOR (n:Team) REQUIRE n.budget IS :: LIST<FL", ["FLOAT"]),
        ("CALL () { CREATE () } IN TRANSACTIONS ON ", ["ERROR CONTINUE", "ERROR BREAK"]),
        ("CALL () { CREATE () } IN TRANSACTIONS ON ERROR BREAK REP", ["REPORT STATUS AS"]),
        ("MATCH (n:em", ["Employee"]),
        ("MATCH (n:ploy", ["Employee"]),
        ("MATCH (n:회", ["`회의 실`"]),
        ("MATCH (n:`회의 ", ["`회의 실`"]),
        ("MATCH (n:Team|E", ["Employee"]),
        ("MATCH (n) WHERE n:T", ["Team"]),
        ("MATCH (n) SET n.a = 1, n:T", ["Team"]),
        ("MATCH ()-[r]->() WHERE r:B", ["BOOKS"]),
        ("MATCH (:Team)-[:", ["BOOKS"]),
        ("MATCH (:Employee)-[r:", ["MEMBER_OF", "MENTORS"]),
        ("MATCH (:Team)<-[:", ["MEMBER_OF"]),
        ("MATCH (:Team)-[:¦]-(x)", ["MEMBER_OF", "BOOKS"]),
        ("MATCH (t:Team) WITH t AS u MATCH (u)-[:", ["BOOKS"]),
        ("MATCH ()-[:", ["MEMBER_OF", "BOOKS", "MENTORS"]),
        ("MATCH (e)-[:MEMBER_OF]->(:", ["Team"]),
        ("MATCH (e)<-[:MEMBER_OF]-(:", ["Employee"]),
        ("MATCH (e)-[:MEMBER_OF]->(t)-[:", ["BOOKS"]),
        ("MATCH (e:Employee) RETURN e.", EMPLOYEE),
        ("MATCH (e:Employee {", EMPLOYEE),
        ("MATCH (e:Employee {name: 'a:b', h", ["`hired on`"]),
        ("MATCH (e:Employee) RETURN e {.name, .", EMPLOYEE),
        ("MATCH (e)-[m:MEMBER_OF]->(t) WHERE m.", ["since"]),
        ("MATCH (e)-[m:MEMBER_OF]->(t) WHERE t.", ["budget"]),
        ("MATCH (e:Team); MATCH (e:Employee) RETURN e.¦; MATCH (e:Team)", EMPLOYEE),
        ("MATCH (e) WHERE EXISTS { MATCH (e)-->(t:Team) WHERE t.", ["budget"]),
        ("CALL { MATCH (t:Team) RETURN t } RETURN t.", ["budget"]),
        ("CREATE INDEX FOR (e:Employee) ON (e.", EMPLOYEE),
        ("RETURN $", ["$low", "$`my key`"]),
        ("RETURN $limit + $l", ["$low", "$limit"]),
        ("RETURN toUp", ["toUpper("]),
        ("RETURN duration.inD", ["duration.inDays("]),
        ("CALL db.la", ["db.labels()"]),
        ("CALL db.labels() YIELD ", ["label"]),
        ("mat", ["MATCH"]),
        ("OPTIONAL ", ["MATCH"]),
        ("MATCH (n) wh", ["WHERE"]),
        ("MATCH (n) WHERE n.a IS NOT ", ["NULL"]),
        ("MATCH (n) RETURN n or", ["ORDER BY", "OR"]),
        ("MATCH (n) RETURN n ORDER BY n.a de¦", ["DESC", "DELETE", "DETACH DELETE"]),
        ("MATCH p = sh", ["shortestPath(", "SHORTEST"]),
        ("MATCH p = SHORTEST 2 ", ["GROUPS"]),
        ("CALL () { CREATE () } IN TRANSACTIONS ON ERROR ", ["CONTINUE", "BREAK"]),
        (":", [":begin", ":use", ":plan"]),
        ("RETURN 1;\n// go\n:B", [":begin"]),
        (":use de", ["demo", "default"]),
        (":plan MATCH (:T", ["Team"]),
        ("RETURN 'mat", []),
        ("RETURN 1 // mat", []),
        ("RETURN 1; // mat", []),
        ("RETURN /* mat", []),
        ("RETURN 1 AS ", []),
        ("RETURN 12", []),
    ],
)
def test_suggestions(text, expected):
    assert [item.text for item in offered(text).items] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH p = (a)-[r]->(b) UNWIND [1] AS x RETURN ", ["a", "r", "b", "p", "x"]),
        ("MATCH (a), (b) WITH a, count(b) AS n RETURN ", ["a", "n"]),
        ("MATCH (a), (b) WITH *, 1 AS n RETURN ", ["a", "b", "n"]),
        ("MATCH (a) RETURN [x IN a.tags | ", ["a", "x"]),
        ("MATCH (a) RETURN [x IN a.tags | x], ", ["a"]),
        ("MATCH (a) WHERE EXISTS { (a)-->(b) } RETURN ", ["a"]),
        ("MATCH (a) RETURN a UNION MATCH (b) RETURN ", ["b"]),
        ("MATCH (a) RETURN a.x AS x ORDER BY ", ["a", "x"]),
    ],
)
def test_only_variables_in_scope_are_offered(text, expected):
    assert [item.text for item in offered(text).items if item.kind == "variable"] == expected


def test_the_span_covers_what_was_typed():
    assert offered("RETURN '한글', toUp¦ AS x").span == (13, 17)
    assert offered("CALL db.la").span == (5, 10)


def test_details_tell_inheritance_roles_and_signatures():
    assert offered("MATCH (e:Employee) RETURN e.na").items[0].detail == "STRING, from Person"
    assert (
        offered("MATCH (:Employee)-[:MEN").items[0].detail == "0; → Employee; mentor: Person; pupil: Employee"
    )
    assert offered("RETURN left").items[0].detail == "left(text: STRING, length: INTEGER) → STRING"


def test_the_signature_is_that_of_the_innermost_open_call():
    text = "RETURN substring(toUpper('a'), [1, "
    assert signature_at(text, len(text)).name == "substring"
    assert signature_at(text, text.index("'a")).name == "toUpper"
    assert signature_at(text, 3) is None
