"""The main screens in each theme, cell for cell. `cat` shows a snapshot in its colours.

After a change of looks, renew them, and read the difference:

    ONTOSHELL_RENEW_SNAPSHOTS=1 pytest tests/tui/test_snapshots.py

The screens are fed fixed content, so that no estimate, plan or timing is in them.
"""

import os
import re
from pathlib import Path

import pytest
from rich.color import ColorSystem
from rich.style import Style

from ontoshell.config.history import Run
from ontoshell.config.themes import theme_names
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.schema import IndexInfo, LabelInfo, Link, PropertyInfo, Schema, TypeInfo
from ontoshell.model.values import Node, Relationship
from ontoshell.session.database import Database
from ontoshell.session.session import Session
from ontoshell.tui.dialogs.history import HistoryDialog
from ontoshell.tui.parts import worded
from ontoshell.tui.results.description import description_report
from ontoshell.tui.results.report import listing
from ontoshell.tui.workspace.live import Live
from ontoshell.tuning.tools.describing import DegreeSummary, Description, PropertySummary
from tests.tui.driver import SMALL, workbench

FOLDER = Path(__file__).with_name("snapshots")
RENEWING = bool(os.environ.get("ONTOSHELL_RENEW_SNAPSHOTS"))

TEXT = """// Who is in which team?
MATCH (p:Person)-[r]->(t:Team)
WHERE p.age > 30 AND t.name <> 'Ops'
RETURN p, r, t, p.age AS age;"""
SCHEMA = Schema(
    (
        LabelInfo("Person", 1200, (PropertyInfo("age", "INTEGER"), PropertyInfo("name", "STRING"))),
        LabelInfo("Team", 40, (PropertyInfo("name", "STRING"),)),
    ),
    (
        TypeInfo("KNOWS", 5300, links=(Link("Person", "Person", 5300),)),
        TypeInfo("LEADS", 40, links=(Link("Person", "Team", 40),)),
        TypeInfo("MEMBER_OF", 1160, links=(Link("Person", "Team", 1160),)),
    ),
    (IndexInfo("person_name", "Person", ("name",)),),
)
CORE, DATA = Node(8, ("Team",), {"name": "Core"}), Node(9, ("Team",), {"name": "Data"})
MEMBERS = [
    ("Ada", 36, "LEADS", CORE),
    ("Grace", 85, "MEMBER_OF", CORE),
    ("민준", 41, "MEMBER_OF", CORE),
    ("Edgar", 79, "MEMBER_OF", DATA),
]
ROWS = [
    [Node(n, ("Person",), {"name": name}), Relationship(n, kind, n, team.id, {}), team, age]
    for n, (name, age, kind, team) in enumerate(MEMBERS)
]
AGES = PropertySummary(
    "age", 0.25, [("integer", 6)], 4, [(36, 3), (41, 1)], (36, 85), [36, 36, 36, 41, 79, 85]
)
NAMES = PropertySummary("name", 0, [("string", 7), ("integer", 1)], 8, [("Ada", 1)], ("Ada", "Grace"))
DESCRIPTION = Description(
    "Person", True, 8, 8, True, [AGES, NAMES], [DegreeSummary("Person", "KNOWS", True, [0, 1, 1, 2, 9])]
)
RUNS = [
    Run("MATCH (n) RETURN nope", None, "staging", 0.002, "failed"),
    Run(TEXT, None, "production", 1.5, "ok"),
]


@pytest.fixture(autouse=True)
def fixed_content(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(Database, "title", property(lambda _: "me@db/people", lambda *_: None), raising=False)
    monkeypatch.setattr(Session, "schema", lambda _: SCHEMA)
    for method in ("text_changed", "session_changed"):
        monkeypatch.setattr(Live, method, lambda _: None)


def painted(ui):
    def paint(text, style):
        looks = style or Style()
        plain = Style(
            color=looks.color,
            bgcolor=looks.bgcolor,
            bold=looks.bold,
            italic=looks.italic,
            underline=looks.underline,
        )
        return plain.render(text, color_system=ColorSystem.TRUECOLOR)

    def line(strip):
        runs = []
        for text, style, _ in strip:
            if runs and paint("x", runs[-1][1]) == paint("x", style):
                runs[-1][0] += text
            else:
                runs.append([text, style])
        return "".join(paint(*run) for run in runs)

    return "".join(f"{line(strip)}\n" for strip in ui.strips)


async def matches(ui, theme, name):
    file = FOLDER / theme / f"{name}.ansi"
    if RENEWING:
        await ui.pilot.pause(1)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(painted(ui), encoding="utf-8")
    expected = file.read_text(encoding="utf-8")
    for _ in range(200):  # until the screen has settled
        if painted(ui) == expected:
            return
        await ui.pilot.pause(0.05)
    assert ui.screen + "\n" == re.sub("\x1b.*?m", "", expected), (
        f"{name} differs; to renew it, see {__file__}"
    )
    pytest.fail(f"the colours of {name} differ; to renew it, see {__file__}")


@pytest.mark.parametrize("theme", theme_names())
async def test_the_workbench(builtin_database, theme):
    async with workbench(builtin_database, (120, 35), theme=theme) as ui:
        await ui.sees("MEMBER_OF")
        await matches(ui, theme, "start")
        await ui.write(TEXT)
        ui.tab.tuning.show(worded("✓ Would run", "success"))
        ui.tab.tuning.findings.show([Finding("no-index", Severity.HINT, "Person.age has no index.")])
        ui.tab.show_report(listing("Results", ["p", "r", "t", "age"], ROWS))
        await matches(ui, theme, "results")


@pytest.mark.parametrize("theme", theme_names())
async def test_the_views_on_a_small_terminal(builtin_database, theme):
    async with workbench(builtin_database, SMALL, theme=theme) as ui:
        await ui.until(lambda: ui.tab.results.labels)
        await ui.write(TEXT)
        ui.tab.show_report(listing("Results", ["p", "r", "t", "age"], ROWS))
        await ui.go("f3", "results")
        await matches(ui, theme, "grid")
        await ui.press("d")
        await matches(ui, theme, "diagram")
        await ui.press("d", "b")
        await matches(ui, theme, "chart")
        await ui.act("alt+g")
        await matches(ui, theme, "schema")
        ui.tab.show_report(description_report(DESCRIPTION))
        await matches(ui, theme, "description")
        await ui.app.push_screen(HistoryDialog(RUNS))
        ui.app.screen.input.cursor_blink = False
        await matches(ui, theme, "history")
