"""The CPU time that a keystroke costs the workbench at the end of scripts of several lengths.

    python benchmarks/script_length.py DSN

It counts all threads, and types slowly enough that the check and completion run after every key.
"""

import asyncio
import os
import sys
import tempfile
import time

from textual import events

from ontoshell.config.settings import Settings
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session
from ontoshell.tui.app import Workbench

LINES = (500, 5_000, 20_000)
TYPED = "MATCH (a:Person)-[:KNOWS]->(b) WHERE a.born > 1970\n"


async def milliseconds_a_key(dsn: str, lines: int) -> float:
    with Database(dsn, Settings()) as database:
        app = Workbench(Session(database, SessionOptions(interactive=True, concurrent=True)), Settings())
        async with app.run_test(size=(120, 35)):
            editor = app.main.front.editor
            editor.load_text("".join(f"MATCH (p:Person {{id: {n}}}) RETURN p.name;\n" for n in range(lines)))
            editor.move_cursor(editor.document.end)
            await asyncio.sleep(3)
            started = time.process_time()
            for sign in TYPED:
                app.post_message(events.Key("enter", "\r") if sign == "\n" else events.Key(sign, sign))
                await asyncio.sleep(0.15)
            return (time.process_time() - started) / len(TYPED) * 1000


def main() -> None:
    for lines in LINES:
        with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
            print(f"{lines:>7,} lines  {asyncio.run(milliseconds_a_key(sys.argv[1], lines)):5.1f} ms a key")


if __name__ == "__main__":
    main()
