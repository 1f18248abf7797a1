"""The entry point. It imports nothing beforehand, so that even the earliest Ctrl-C shows no traceback."""

import gc
import os

# Python's default of 700 has the collector walk every module again and again while they are imported.
_ALLOCATIONS_PER_COLLECTION = 100_000
# CPython maps its frame stack in 16 KiB chunks, and unmaps one on each return across its edge: 2,000 times
# in one start. A frame of just over 256 KiB gets a chunk of 512, whose other half holds all later calls.
_ROOMY_FRAME_WORDS = 33_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        from ontoshell.cli.process import run

        run.__code__ = run.__code__.replace(co_stacksize=_ROOMY_FRAME_WORDS)
        code = run()
    except KeyboardInterrupt:
        code = 130
    # All is closed by now. Python's own shutdown would wait for threads, and complain of a closed pipe.
    os._exit(code)
