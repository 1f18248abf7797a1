"""Words into lines: a clause a line, subqueries indented, and long lines wrapped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.formatting.spacing import is_spaced, is_subquery_brace
from ontoshell.cypher.formatting.words import Word

WIDTH = 80
_INDENT = 2
_OWN_LINE = frozenset({"WHERE", "ORDER", "SKIP", "OFFSET", "LIMIT", "USING", "RETURN"})
_PARTS_OF_CLAUSES = (s.Match, s.With, s.Projection, s.CallProcedure, s.Show)
# Where a long line may break. Within one bracket, the lowest rank is tried first.
_BREAKS_BEFORE = {"FOR": 0, "REQUIRE": 0, "OPTIONS": 0, "YIELD": 0, "WHERE": 0, "WHEN": 2, "ELSE": 2}
_BREAKS_BEFORE |= {"OR": 3, "XOR": 3, "AND": 4}
_AFTER_COMMA = 1


class _Piece(NamedTuple):
    text: str  # with the space before it
    rank: tuple[int, int] | None = None  # of a break before it: the depth of brackets first
    is_comment: bool = False


@dataclass(slots=True)
class _Line:
    indent: int
    pieces: list[_Piece] = field(default_factory=list)


class _Bracket(NamedTuple):
    indent: int  # of the clauses in it
    is_block: bool  # its clauses have a line each


def lay_out(words: Sequence[Word]) -> str:
    lines: list[_Line] = []
    brackets = [_Bracket(0, is_block=True)]
    for at, word in enumerate(words):
        previous = words[at - 1] if at else None
        closed = brackets.pop() if word.key in (")", "]", "}") else None
        inner = brackets[-1]
        indent = _new_line(word, previous, inner, closed)
        continued = inner.indent + _INDENT
        after_comment = _add_comments(lines, word, indent if indent is not None and not closed else continued)
        if word.key == "end":
            break
        if indent is not None or after_comment:
            if word.line_ends > 1 and (word.opens or word.comments) and lines:
                lines.append(_Line(0))
            lines.append(_Line(continued if indent is None else indent, [_Piece(word.text)]))
        elif previous:
            space = " " * (bool(word.comments) or is_spaced(previous, word, words[at + 1]))
            rank = _AFTER_COMMA if previous.key == "," and space else _BREAKS_BEFORE.get(word.key)
            may_break = rank is not None and not word.comments
            lines[-1].pieces.append(
                _Piece(space + word.text, (len(brackets), rank or 0) if may_break else None)
            )
        if word.key in ("(", "[", "{"):
            is_block = _opens_block(word)
            brackets.append(_Bracket(inner.indent + _INDENT * is_block, is_block))
    return "\n".join(
        text for line in lines for text in _wrapped(line.pieces, line.indent, line.indent + _INDENT)
    )


def _opens_block(word: Word) -> bool:
    """One clause stays on its line, unless it is a CALL's."""
    match word.owner:
        case s.Foreach(clauses=clauses):
            return len(clauses) > 1 or isinstance(clauses[0], s.Foreach)
        case s.SubqueryExpression(query=query) if is_subquery_brace(word):
            return len(query.parts) > 1 or len(query.parts[0].clauses) > 1
    return is_subquery_brace(word)


def _new_line(word: Word, previous: Word | None, inner: _Bracket, closed: _Bracket | None) -> int | None:
    """The indent of the line that the word starts, if it starts one."""
    if closed:
        return inner.indent if closed.is_block else None
    if previous is None or word.key == "end":
        return 0
    if not inner.is_block:
        return None
    if word.key == "ON" and isinstance(word.owner, s.Merge):
        return inner.indent + _INDENT
    is_part = word.key in _OWN_LINE and isinstance(word.owner, _PARTS_OF_CLAUSES)
    return inner.indent if word.opens or is_part or word.key == "UNION" else None


def _add_comments(lines: list[_Line], word: Word, indent: int) -> bool:
    """Each stays behind the word before it, or on a line of its own. True if the line must end after them."""
    must_end = False
    for comment in word.comments:
        if comment.line_ends or not lines:
            if comment.line_ends > 1 and lines:
                lines.append(_Line(0))
            lines.append(_Line(indent, [_Piece(comment.text, is_comment=True)]))
            must_end = True
        else:
            lines[-1].pieces.append(_Piece(" " + comment.text, is_comment=True))
        must_end |= comment.text.startswith("//")
    return must_end


def _wrapped(pieces: Sequence[_Piece], indent: int, continued: int) -> Iterator[str]:
    """Broken at the outermost places, with as much on each line as fits."""
    ranks = [piece.rank for piece in pieces[1:] if piece.rank]
    if not ranks or indent + _width(pieces) <= WIDTH:
        yield " " * indent + "".join(piece.text for piece in pieces).lstrip(" ")
        return
    lowest = min(ranks)
    runs: list[list[_Piece]] = []
    for piece in pieces:
        if not runs or piece.rank == lowest:
            runs.append([])
        runs[-1].append(piece)
    line = runs[0]
    for run in runs[1:]:
        if lowest[1] == _AFTER_COMMA and indent + _width([*line, *run]) <= WIDTH:
            line += run
        else:
            yield from _wrapped(line, indent, continued + _INDENT)
            line, indent = run, continued
    yield from _wrapped(line, indent, continued + _INDENT)


def _width(pieces: Sequence[_Piece]) -> int:
    return len("".join(piece.text for piece in pieces if not piece.is_comment).lstrip(" "))
