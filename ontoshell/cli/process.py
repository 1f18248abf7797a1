"""The process's edge: every way to end becomes an exit code and a sentence, never a traceback."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NoReturn

from ontoshell.cli.arguments import parse_arguments
from ontoshell.config.secrets import without_passwords
from ontoshell.model.errors import Cancelled, OntoshellError
from ontoshell.output import json_messages
from ontoshell.output.text import visible_lines


def run() -> int:
    _replace_closed_streams()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:  # not under nohup
            signal.signal(ending, _leave)
    code = _exit_code(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    return code


def _exit_code(words: Sequence[str]) -> int:
    try:
        if _wants_records(words):
            from ontoshell.output.message_records import JsonMessages

            sys.stderr = JsonMessages(sys.stderr)
        arguments = parse_arguments(words)
        from ontoshell.cli.commands import run_subcommand

        return run_subcommand(arguments)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return _complain(Cancelled("Interrupted."))
    except OntoshellError as error:
        return _complain(error)
    except OSError as error:
        return _complain(
            OntoshellError(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")
        )
    except Exception as error:
        if os.environ.get("ONTOSHELL_DEBUG"):
            raise
        cause = without_passwords(f"{type(error).__name__}: {error}")
        remedy = "Run it again with ONTOSHELL_DEBUG=1 for the details to report."
        return _complain(OntoshellError(f"ontoshell has a fault ({cause}). {remedy}"))


def _wants_records(words: Sequence[str]) -> bool:
    """Known before the arguments are parsed, so that a mistake in them is a record too."""
    lowered = [word.lower() for word in words]
    return "--messages=json" in lowered or ("--messages", "json") in pairwise(lowered)


def _complain(error: OntoshellError) -> int:
    if messages := json_messages():
        messages.error(error)
    else:
        with suppress(OSError):
            print(f"error: {visible_lines(error.message)}", file=sys.stderr)
    return error.exit_code


def _leave(number: int, _: object) -> NoReturn:
    """By unwinding, so that transactions are rolled back and an embedded server is stopped."""
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut that short
    raise SystemExit(128 + number)


def _replace_closed_streams() -> None:
    """Otherwise a database socket would take the free descriptor, and results would be written into it."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
