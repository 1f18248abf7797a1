"""Drives the workbench through Textual's Pilot, and reads what is on its screen."""

import asyncio
import subprocess
import time
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events
from textual.keys import key_to_character

from ontoshell.config.settings import Settings
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session
from ontoshell.tui.app import Workbench
from tests.support.servers import open_engine

WIDE, SMALL = (160, 50), (80, 24)
CARTESIAN = "MATCH (a:Employee), (b:Employee) RETURN a.name, b.name"


def load_company(dsn, employees=40):
    """e0 … are all members of the team Core, and each knows the next."""
    nodes = [("Employee", {"name": f"e{n}", "age": 20 + n}) for n in range(employees)]
    links = [(n, "MEMBER_OF", employees, {"since": 2000 + n}) for n in range(employees)]
    links += [(n, "KNOWS", n + 1, {}) for n in range(employees - 1)]
    with open_engine(dsn) as engine:
        engine.load("default", [*nodes, ("Team", {"title": "Core"})], links, lambda _: None)
    return dsn


def stored(dsn, text):
    """What another client sees."""
    with open_engine(dsn) as engine, engine.run("default", text, {}) as result:
        return [list(row) for row in result]


def has_ended(pid):
    """An orphan may stay a zombie, where nothing reaps it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@asynccontextmanager
async def workbench(dsn, size=WIDE, starter="", options=None, **settings):
    settings = Settings(**settings)
    with Database(dsn, settings) as database:
        session = Session(database, SessionOptions(interactive=True, concurrent=True, **options or {}))
        app = Workbench(session, settings, starter)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(app, pilot)
            await driver.until(lambda: app.focused is driver.tab.editor)
            yield driver


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def tab(self):
        return self.app.main.front

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def rows(self):
        return [list(row) for row in self.tab.results.report.table.rows]

    @property
    def notes(self):
        return self.tab.results.notes.text.plain

    def underlined(self):
        segments = (segment for strip in self.strips for segment in strip)
        return "".join(segment.text for segment in segments if segment.style and segment.style.underline)

    def place_of(self, text):
        """The column and row at which this text starts."""
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        return cell_len(line[: line.index(text)]), y

    async def until(self, condition):
        """The condition's first true value. The limit only ends a test that would otherwise hang."""
        deadline = time.monotonic() + 60
        while not (value := condition()):
            if self.app.crash:
                raise self.app.crash
            assert time.monotonic() < deadline, f"the condition never came true:\n{self.screen}"
            await asyncio.sleep(0.01)
        return value

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def press(self, *keys):
        """Pilot's own `press` waits for the process to go idle, which it doesn't while a query runs."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else key_to_character(key)))
        await self.pilot.pause(0)
        await self.until(lambda: not self.app.keys_pending or not self.app.is_running)

    async def type(self, text):
        await self.press(*text)

    async def write(self, text):
        """Replace the editor's text, leaving the cursor at its end."""
        editor = self.tab.editor
        self.tab.panes.go("editor")
        editor.load_text(text)
        editor.move_cursor(editor.document.end)
        await self.until(lambda: editor.has_focus)

    async def estimated(self, text):
        await self.write(text)
        outlook = await self.until(lambda: self._outlook_on(text))
        return outlook.assessment

    def _outlook_on(self, text):
        outlook = self.tab.outlook
        return outlook.assessment and outlook.assessment.text == text and outlook

    async def act(self, *keys):
        """Press keys that start or answer a job, and wait for its end."""
        await self.press(*keys)
        await self.until(lambda: self.tab.runner.activity is None and self.app.screen is self.app.main)

    async def run(self, text, key="f5"):
        await self.write(text)
        await self.act(key)

    async def dialog(self, kind):
        await self.until(lambda: isinstance(self.app.screen, kind) and self.app.screen.focused)
        return self.app.screen

    async def answer(self, text):
        """Fill in the open prompt."""
        await self.until(lambda: self.app.screen is not self.app.main and self.app.screen.focused)
        self.app.screen.query_one("Input").value = text
        await self.press("enter")

    async def go(self, key, pane):
        await self.press(key)
        await self.until(
            lambda: self.app.focused and any(a.has_class(pane) for a in self.app.focused.ancestors)
        )

    async def new_tab(self):
        before = self.tab
        await self.press("ctrl+n")
        await self.until(lambda: self.tab is not before and self.tab.editor.has_focus)

    async def next_tab(self):
        before = self.tab
        await self.press("ctrl+t")
        await self.until(lambda: self.tab is not before and self.tab.has_focus_within)
