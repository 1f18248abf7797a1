"""The queries that the demo opens with."""

from typing import NamedTuple

from ontoshell.model.values import Parameters


class Starter(NamedTuple):
    title: str
    text: str
    ordinary: bool = True  # the others are there to earn a finding


STARTER_PARAMETERS: Parameters = {"name": "Ada Park"}

STARTERS = (
    Starter(
        "Whom does Ada meet most? F5 runs it.",
        "MATCH (a:Employee {name: $name})\n"
        "  -[:ATTENDS]->(m:Meeting)\n"
        "  <-[:ATTENDS]-(b:Employee)\n"
        "RETURN b.name AS colleague, count(m) AS meetings\n"
        "ORDER BY meetings DESC, colleague LIMIT 10",
    ),
    Starter(
        "A careless query: the guard holds it back.",
        "MATCH (a:Employee), (b:Employee)\nRETURN a.name, b.name",
        ordinary=False,
    ),
    Starter(
        "The busiest rooms.",
        "MATCH (m:Meeting)-[:HELD_IN]->(r:Room)\n"
        "RETURN r.name AS room, count(m) AS meetings\n"
        "ORDER BY meetings DESC, room LIMIT 10",
    ),
    Starter(
        "Two steps away. Try *1..9 and watch the estimate.",
        "MATCH (a:Employee {name: $name})\n"
        "  -[:KNOWS*1..2]->(b:Employee)\n"
        "RETURN b.name AS name, b.title AS title",
    ),
    Starter(
        "Nodes and relationships, to inspect and walk.",
        "MATCH (e:Employee)-[m:MEMBER_OF]->\n  (t:Team {name: 'Search Labs'})\nRETURN e, m, t",
    ),
    Starter(
        "No index serves this filter: see the advice.",
        "MATCH (m:Meeting {day: '2025-03-14'})\nRETURN m.topic AS topic, m.hour AS hour",
        ordinary=False,
    ),
)

STARTER_TEXT = "\n".join(f"// {starter.title}\n{starter.text};\n" for starter in STARTERS)
