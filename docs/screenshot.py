"""Makes docs/screenshot.svg from the running workbench, on the demo graph in a throwaway folder."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from ontoshell.config.settings import Settings
from ontoshell.demo.loading import GRAPH, ensure_demo
from ontoshell.demo.starters import STARTER_PARAMETERS, STARTER_TEXT
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session
from ontoshell.tui.app import Workbench

_SIZE = (150, 40)
_CARELESS = "RETURN a.name, b.name"


async def _picture(app: Workbench) -> str:
    """The first starter's rows, and the verdict on the careless one."""
    async with app.run_test(size=_SIZE) as pilot:

        async def until(condition: Callable[[], object]) -> None:
            async with asyncio.timeout(60):
                while not condition():
                    await pilot.pause(0.05)

        tab = app.main.front
        await until(lambda: tab.schema and tab.outlook.assessment)
        for _ in range(2):  # the second run is warm
            await pilot.press("f5")
            await until(lambda: tab.results.report.table and not tab.runner.activity)
        tab.editor.go_to(STARTER_TEXT.index(_CARELESS) + len(_CARELESS))
        await until(lambda: tab.outlook.assessment and tab.outlook.assessment.warnings)
        await pilot.pause(0.5)
        return app.export_screenshot(title="ontoshell demo", simplify=True)


def main() -> None:
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # root's server may have to run as another user
        os.environ["XDG_STATE_HOME"] = folder
        os.environ.pop("NO_COLOR", None)
        with Database(f"embedded:{folder}/demo", Settings()) as database:
            ensure_demo(database)
            session = Session(database, SessionOptions(graph=GRAPH, interactive=True, concurrent=True))
            session.parameters.update(STARTER_PARAMETERS)
            svg = asyncio.run(_picture(Workbench(session, Settings(), STARTER_TEXT)))
    # An image on a web page may fetch no font, so it names the ones that readers have.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
