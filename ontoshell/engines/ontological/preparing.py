"""The text that is sent for a statement: the user's own, edited only so that its whole result comes back."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write, variable_names
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import comments, strip_terminator
from ontoshell.engines.ontological.paths import MARK, Paths
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Edit, Span
from ontoshell.model.frozen import frozen

# A row is built by one SQL function call, which takes at most 100 arguments.
MOST_COLUMNS = 50
_KEEPS_ITS_NAME = re.compile(r"\w+(\.\w+)?")


@frozen
class Prepared:
    original: str
    text: str
    edits: tuple[Edit, ...] = ()
    resolved: Resolved | None = None
    unreadable: StatementError | None = None  # why there is no `statement`
    columns: tuple[str, ...] | None = None  # None where only the server can tell
    packed: bool = False  # the columns come in lists, under the keys "0", "1", …
    has_paths: bool = False

    @property
    def statement(self) -> s.Statement | None:
        return self.resolved.statement if self.resolved else None

    def position(self, byte_offset: int) -> int:
        """Where in the original lies what the server found at this UTF-8 offset."""
        offset = len(self.text.encode()[:byte_offset].decode(errors="ignore"))
        for edit in self.edits:
            if offset <= edit.span.start:
                break
            offset = max(edit.span.start, offset - len(edit.text) + edit.span.end - edit.span.start)
        return offset


def key_of(column: str) -> str:
    """The extension has no escape for a backtick."""
    return column.replace("`", "'")


@lru_cache(maxsize=32)
def prepare(original: str) -> Prepared:
    try:
        statement, unreadable = parse(original), None
    except StatementError as error:
        statement, unreadable = None, error
    text = strip_terminator(original) if ";" in original else original
    edits = list(_line_ends(text))
    columns: tuple[str, ...] | None = None if statement is None or isinstance(statement, s.Show) else ()
    packed = has_paths = False
    resolved = resolve(statement, foreign=True) if statement else None
    if resolved and isinstance(statement, s.Query):
        for part in reversed(statement.parts):
            ending = _Ending(text, resolved, part)
            edits += ending.edits
            columns, packed, has_paths = ending.columns, ending.packed, has_paths or ending.has_paths
    edits.sort(key=lambda edit: edit.span)
    pieces, done, applied = [], 0, []
    for edit in edits:
        if edit.span.start >= done:
            pieces += [text[done : edit.span.start], edit.text]
            done = edit.span.end
            applied.append(edit)
    sent = "".join(pieces) + text[done:]
    return Prepared(original, sent, tuple(applied), resolved, unreadable, columns, packed, has_paths)


def _line_ends(text: str) -> Iterator[Edit]:
    """The extension keeps a CR in a string, and doesn't end a comment at one."""
    if "\r" in text:
        ends = {span.end for span, _ in comments(text)}
        for found in re.finditer(r"\r\n?", text):
            if len(found[0]) == 2 or found.start() in ends:
                yield Edit(Span(*found.span()), "\n")


class _Ending:
    """What one branch returns, and the edits that give each column a key of its own."""

    def __init__(self, text: str, resolved: Resolved, query: s.SingleQuery) -> None:
        self._text, self._resolved = text, resolved
        self.edits: list[Edit] = []
        self.columns: tuple[str, ...] | None = ()
        self.packed = self.has_paths = False
        last = query.clauses[-1]
        if isinstance(last, s.Return):
            self._name_columns(query, last)
        elif isinstance(last, s.CallProcedure) and len(query.clauses) == 1:
            self.columns = tuple(item.variable.name for item in last.yields) if last.yields else None
            self._append(last, f" RETURN {', '.join(self.columns) if self.columns else '*'}")
        elif any(isinstance(clause, s.Return) for clause in query.clauses):
            self.columns = None

    def _name_columns(self, query: s.SingleQuery, clause: s.Return) -> None:
        projection, paths = clause.projection, Paths(self._resolved, query)
        scope = self._resolved.scope_before(clause) if projection.star else {}
        # In a statement that isn't valid Cypher, only the server can tell what * stands for.
        starred = None if projection.star and self._resolved.errors else tuple(sorted(scope))
        names = (*(starred or ()), *(item.name for item in projection.items))
        self.columns = None if starred is None else names
        self.has_paths = bool(paths.shown) or any(scope[name] in paths for name in starred or ())
        self.packed = starred is not None and len(names) > MOST_COLUMNS and not is_write(query)
        if self.has_paths:
            self.edits += paths.edits
        for shown in paths.shown:
            self.edits.append(Edit(shown.expression.span, paths.marked(shown.variable, shown.view)))
        if starred:
            items = [
                f"{paths.marked(scope[name])} AS {name}" if scope[name] in paths else name for name in starred
            ]
            _, _, start, end = next(t for t in lexer.scan(self._text, clause.span.start) if t[0] == "*")
            self.edits.append(Edit(Span(start, end), ", ".join(items)))
        if self.packed:
            self._pack(clause, starred or ())
            return
        for item in projection.items:
            is_plain = (
                isinstance(item.expression, s.Variable | s.Property)
                and self._resolved.binding_of(item.expression) not in paths
            )
            if not item.alias and not (is_plain and _KEEPS_ITS_NAME.fullmatch(item.text)):
                self._append(item, f" AS `{key_of(item.name)}`")

    def _pack(self, clause: s.Return, starred: tuple[str, ...]) -> None:
        """RETURN becomes WITH, which has no limit. Its names must be plain, to be used in the lists."""
        names = list(starred)
        sort_keys = {name for key in clause.projection.order for name in variable_names(key)}
        for item in clause.projection.items:
            names.append(item.name if item.name in sort_keys else f"{MARK}_{len(names)}")
            if item.alias:
                self.edits.append(Edit(item.alias.span, names[-1]))
            else:
                self._append(item, f" AS {names[-1]}")
        starts = range(0, len(names), MOST_COLUMNS)
        lists = (f"[{', '.join(names[at : at + MOST_COLUMNS])}] AS `{at // MOST_COLUMNS}`" for at in starts)
        self.edits.append(Edit(Span(clause.span.start, clause.span.start + len("RETURN")), "WITH"))
        self._append(clause, f" RETURN {', '.join(lists)}")

    def _append(self, node: s.Node, text: str) -> None:
        self.edits.append(Edit(Span(node.span.end, node.span.end), text))
