"""The options of an import, which the command line and the workbench's dialog share. It imports little."""

import argparse


def add_import_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a row is").add_argument
    add("--label", action="append", default=[], help="a node with this label; repeatable")
    add("--type", help="a relationship of this type")
    add("--from", dest="start", metavar="LABEL.KEY=COLUMN", help="the node at which it starts")
    add("--to", dest="end", metavar="LABEL.KEY=COLUMN", help="the node at which it ends")
    add("--key", metavar="COLUMN", help="merge on this column, so that a second run changes nothing")
    add("--merge", action="store_true", help="merge relationships on their two ends")
    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--column",
        action="append",
        default=[],
        type=name_and_value,
        metavar="NAME=TYPE",
        help="a column's type; repeatable",
    )
    add(
        "--rename",
        action="append",
        default=[],
        type=name_and_value,
        metavar="NAME=KEY",
        help="a column's property key; repeatable",
    )
    add("--null", action="append", default=[], metavar="TEXT", help="this text is no value; repeatable")
    add("--separator", type=_separator, metavar="SIGN", help=r"default: whichever of , ; \t | fits")
    add("--backslash-quotes", action="store_true", help=r"\" in a quoted field is a quote")
    add("--skip", type=_count, default=0, metavar="N", help="pass over N lines at the top")
    add("--footer", type=_count, metavar="N", help="pass over N rows at the bottom")
    add("--header", metavar="NAME,NAME,…", help="the columns of a file that has no header")
    add("--overflow", metavar="COLUMN", help="a row's extra fields are part of this column")
    add("--encoding", metavar="NAME", help="default: UTF-8")


def name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"write a name, = and a value, not {text}")
    return name, value


def _separator(text: str) -> str:
    sign = "\t" if text.lower() in (r"\t", "tab") else text
    if len(sign) != 1 or sign in '"\n':
        raise argparse.ArgumentTypeError("a separator is one character, and no double quote")
    return sign


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) < 10**6):
        raise argparse.ArgumentTypeError(f"{text} is not a number of lines")
    return int(text)
