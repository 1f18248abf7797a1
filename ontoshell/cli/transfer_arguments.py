"""The arguments of `import`, `dump` and `restore`."""

import argparse

from ontoshell.transfer.import_options import add_import_options, name_and_value

_COLUMN_HELP = """\
A TYPE is string, integer, float, boolean, date, localdatetime, datetime, localtime, list or skip.
Add -comma to a number's for a decimal comma (float-comma), and -dmy or -mdy to a date's for its
order (date-dmy).
"""
IMPORT_HELP = f"""\
examples:
  ontoshell import DSN people.csv --label Person --key id
  ontoshell import DSN knows.csv --type KNOWS --from Person.id=source --to Person.id=target

{_COLUMN_HELP}"""


def add_import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DSN FILE (--label LABEL | --type TYPE --from END --to END) [options]"
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV, JSON or JSON Lines, gzipped or not; - is standard input")
    add("--dry-run", action="store_true", help="show the types and counts, and write nothing")
    _add_force(parser)
    add_import_options(parser)


def add_dump_arguments(parser: argparse.ArgumentParser) -> None:
    formats = ("jsonl", "cypher", "graphml")
    parser.add_argument("--format", choices=formats, type=str.lower, default="jsonl", help="default: jsonl")


def add_restore_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a jsonl dump or APOC's JSON Lines, gzipped or not; - is standard input")
    add(
        "--convert",
        action="append",
        default=[],
        type=_conversion,
        metavar="KEY=HOW",
        help="make a property's values a string or a float, or skip them; repeatable",
    )
    add("--no-indexes", action="store_true", help="leave out indexes and constraints")
    _add_force(parser)


def _conversion(text: str) -> tuple[str, str]:
    key, how = name_and_value(text)
    if how.lower() not in ("string", "float", "skip"):
        raise argparse.ArgumentTypeError(f"write string, float or skip, not {how}")
    return key, how.lower()


def _add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="write to a protected connection without asking")
    parser.add_argument("--read-only", action="store_true", help="refuse to write")
