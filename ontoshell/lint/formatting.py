"""`ontoshell fmt`: formats files in place, or says which it would change."""

import codecs
import sys
from collections.abc import Sequence
from pathlib import Path

from ontoshell.config.files import replacing
from ontoshell.cypher.formatter import format_script
from ontoshell.cypher.script_files import STANDARD_INPUT, Script
from ontoshell.lint.paths import script_names
from ontoshell.model.errors import OntoshellError, StatementError, UsageError
from ontoshell.model.languages import Language, language_of_file
from ontoshell.output.console import Console
from ontoshell.output.reports import Source, error_text
from ontoshell.output.text import visible


def format_files(paths: Sequence[str], *, check: bool) -> int:
    console = Console()
    return max([_format_file(name, console, check=check) for name in script_names(paths)])


def _format_file(name: str, console: Console, *, check: bool) -> int:
    """A byte-order mark and CRLF line ends are kept."""
    try:
        if language_of_file(Path(name)) is Language.TYPEQL:
            raise StatementError(f"{name} is TypeQL, and only Cypher can be formatted.")
        script = Script.from_file(name)
        with script.stream:
            content = script.stream.read()
        text = content.decode("utf-8-sig")
    except StatementError as error:
        console.say(error_text(error))
        return UsageError.exit_code
    except UnicodeDecodeError:
        console.say(error_text(UsageError(f"{script.name} is not UTF-8 text. Save it as UTF-8.")))
        return UsageError.exit_code
    formatted, skipped = format_script(text)
    for piece, fault in skipped:
        console.say(error_text(fault, piece.text, Source(script.name, piece.line, piece.column, piece.lead)))
    if text.partition("\n")[0].endswith("\r"):
        formatted = formatted.replace("\n", "\r\n")
    result = formatted.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
    if check and result != content:
        console.say(f"Would format {visible(script.name)}.")
        return OntoshellError.exit_code
    if name == STANDARD_INPUT and not check:
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()
    elif result != content:
        try:
            with replacing(Path(name)) as file:
                file.write(result)
        except OSError as error:
            console.say(error_text(UsageError(f"Cannot write {name}: {error.strerror}.")))
            return UsageError.exit_code
        console.say(f"Formatted {visible(name)}.")
    return OntoshellError.exit_code if skipped else 0
