"""Cypher in the layout of Neo4j's style guide. Only spacing, letter case and quotes change."""

import re
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.formatting.lines import lay_out
from ontoshell.cypher.formatting.words import read_words
from ontoshell.cypher.parser import parse
from ontoshell.cypher.scripts import Piece, split
from ontoshell.cypher.text import blank_prefix
from ontoshell.model.errors import StatementError

_TERMINATOR = re.compile(r"\s*;")


class FormattedScript(NamedTuple):
    text: str
    skipped: list[tuple[Piece, StatementError]]  # statements that can't be parsed, and stay as they are


def format_statement(text: str) -> str:
    """It may have EXPLAIN or PROFILE before it, and `;` after it. Raises what `parse` raises.

    A column without an alias is named by its text, so that is left as it was typed.
    """
    tree, words = read_words(text)
    formatted = lay_out(words)
    again = parse(blank_prefix(formatted)[1])
    if again != tree or _comment_texts(again) != _comment_texts(tree):
        raise StatementError("This can't be formatted without changing its meaning, so it is left as it is.")
    return formatted


def format_script(text: str) -> FormattedScript:
    """Colon commands stay as they are, and each statement starts a line. Lines end with LF."""
    text = text.replace("\r\n", "\n")
    result, skipped, done = [], [], 0
    for piece in split(text):
        if piece.kind == "command":
            continue
        try:
            formatted = format_statement(piece.text)
        except StatementError as error:
            skipped.append((piece, error))
            continue
        between = text[done : piece.offset]
        if done and "\n" not in between and between.rstrip().endswith(";"):
            between = between.rstrip() + "\n"
        result += [between.rstrip(" \t") if between.rstrip(" \t")[-1:] in ("", "\n") else between, formatted]
        done = piece.offset + len(piece.text.rstrip())
        if ending := _TERMINATOR.match(text, done):
            result.append("\n" * _ends_in_line_comment(formatted))
            done = ending.end() - 1
    whole = "".join([*result, text[done:]])
    # An unclosed string or comment owns the white space at the end.
    return FormattedScript(
        whole if skipped or not whole.strip() else whole.strip("\n").rstrip() + "\n", skipped
    )


def _comment_texts(tree: s.Statement) -> list[list[str]]:
    return [comment.text.split() for comment in tree.comments]


def _ends_in_line_comment(text: str) -> bool:
    last = parse(blank_prefix(text)[1]).comments[-1:]
    return any(comment.span.end == len(text) and comment.text.startswith("//") for comment in last)
