"""The entry point. It imports nothing beforehand, so that even the earliest Ctrl-C shows no traceback."""

import gc
import os

# Python's default of 700 has the collector walk every module again and again while they are imported.
_ALLOCATIONS_PER_COLLECTION = 100_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        from ontoshell.cli.process import run

        code = run()
    except KeyboardInterrupt:
        code = 130
    # All is closed by now. Python's own shutdown would wait for threads, and complain of a closed pipe.
    os._exit(code)
