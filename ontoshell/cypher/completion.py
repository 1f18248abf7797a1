"""Completion: what fits at the cursor, and which of those names match what has been typed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ontoshell.cypher import lexer, suggestions
from ontoshell.cypher.lexer import Token
from ontoshell.cypher.outline import Outline
from ontoshell.cypher.scripts import Splitter
from ontoshell.cypher.suggestions import Suggestion as Suggestion
from ontoshell.cypher.text import comments, quote_name
from ontoshell.cypher.unfinished import variables_at_end
from ontoshell.cypher.vocabulary import Signature, Vocabulary, vocabulary
from ontoshell.model.findings import Span
from ontoshell.model.schema import Schema

_LONGEST_STATEMENT = 50_000  # Beyond this it is generated text, and a keystroke mustn't wait for it.
_COMMAND = re.compile(r"(:\w*)(\s*)(.*)", re.DOTALL)
_CLAUSES = (
    *("MATCH", "RETURN", "WITH", "OPTIONAL MATCH", "UNWIND", "CREATE", "MERGE", "SET", "REMOVE", "DELETE"),
    *("DETACH DELETE", "FOREACH", "CALL", "LOAD CSV", "FINISH"),
)
_OPENINGS = (
    *(clause for clause in _CLAUSES if clause not in ("SET", "REMOVE", "DELETE", "DETACH DELETE", "FINISH")),
    *("EXPLAIN", "PROFILE", "CREATE INDEX", "CREATE CONSTRAINT", "DROP INDEX", "DROP CONSTRAINT"),
    *(
        "SHOW INDEXES",
        "SHOW CONSTRAINTS",
        "CREATE VECTOR INDEX",
        "CREATE FULLTEXT INDEX",
        "CREATE TEXT INDEX",
    ),
)
_OPERATORS = (
    "AND",
    "OR",
    "XOR",
    "IN",
    "IS NULL",
    "IS NOT NULL",
    "STARTS WITH",
    "ENDS WITH",
    "CONTAINS",
    "IS NORMALIZED",
)
_SELECTORS = ("SHORTEST", "ALL SHORTEST", "ANY SHORTEST", "ANY")
_BATCHING = ("ON ERROR CONTINUE", "ON ERROR BREAK", "REPORT STATUS AS")
_PAGING = ("ORDER BY", "SKIP", "LIMIT", "OFFSET")
_TYPES = (
    *("STRING", "INTEGER", "FLOAT", "BOOLEAN", "LIST<", "DATE", "ZONED DATETIME", "LOCAL DATETIME"),
    *("ZONED TIME", "LOCAL TIME", "DURATION", "POINT", "MAP", "NODE", "RELATIONSHIP", "PATH", "ANY"),
)
_AFTER_VALUE = {
    "MATCH": ("WHERE", *_CLAUSES, *_PAGING),
    "WHERE": (*_OPERATORS, *_CLAUSES, *_PAGING),
    "WITH": ("AS", "WHERE", *_PAGING, *_CLAUSES, *_OPERATORS),
    "RETURN": ("AS", *_PAGING, "UNION", "UNION ALL", *_OPERATORS),
    "ORDER": ("DESC", "ASC", "SKIP", "LIMIT", "WHERE", *_CLAUSES),
    "SKIP": ("LIMIT", "WHERE", *_CLAUSES),
    "LIMIT": ("WHERE", "UNION", *_CLAUSES),
    "UNWIND": ("AS", *_CLAUSES, *_PAGING),
    "MERGE": ("ON CREATE SET", "ON MATCH SET", *_CLAUSES),
    "SET": (*_CLAUSES, "ON CREATE SET", "ON MATCH SET"),
    "CALL": ("YIELD", "IN TRANSACTIONS", *_CLAUSES),
    "YIELD": ("AS", "WHERE", *_CLAUSES),
    "LOAD": ("AS", "FIELDTERMINATOR", *_CLAUSES),
    "SHOW": ("YIELD", "WHERE"),
    "DROP": ("IF EXISTS",),
}
_AFTER_KEYWORD = {
    "CREATE": ("INDEX", "CONSTRAINT", "SET", "VECTOR INDEX", "FULLTEXT INDEX", "TEXT INDEX", "POINT INDEX"),
    "INDEX": ("FOR", "IF NOT EXISTS"),
    "CONSTRAINT": ("FOR", "IF NOT EXISTS"),
    "CSV": ("WITH HEADERS", "FROM"),
    "HEADERS": ("FROM",),
    "UNION": ("ALL", *_CLAUSES),
    "ALL": _CLAUSES,
    "EXPLAIN": _CLAUSES,
    "PROFILE": _CLAUSES,
    "TRANSACTIONS": (*_BATCHING, *_CLAUSES),
    "CONTINUE": ("REPORT STATUS AS", *_CLAUSES),
    "BREAK": ("REPORT STATUS AS", *_CLAUSES),
    "AS": (),
    "MERGE": (),
}
_MIDWORDS = frozenset(
    {"OPTIONAL", "DETACH", "ORDER", "STARTS", "ENDS", "IS", "ON", "LOAD", "SHOW", "DROP", "IF"}
)


class Completions(NamedTuple):
    span: Span  # what a chosen suggestion replaces
    items: tuple[Suggestion, ...] = ()


def complete(
    text: str,
    offset: int,
    schema: Schema | None = None,
    parameters: Iterable[str] = (),
    commands: Mapping[str, str] | None = None,
    arguments: Mapping[str, Sequence[str]] | None = None,
    dialect: str = "",
) -> Completions:
    """`text` may be a script. `commands` has each one's help, and `arguments` what may follow it."""
    start, known = _piece_start(text, offset), vocabulary(dialect)
    if command := _COMMAND.match(text, start, offset):
        name, space, rest = command.groups()
        if not space:
            named = (Suggestion(name, "command", summary) for name, summary in (commands or {}).items())
            return _matching(named, text, Span(start, offset))
        start = offset - len(rest)
        if name.lower() == ":exec":
            return _in_sql(text, offset, known)
        if name.lower() in (arguments or {}):
            words = (Suggestion(word, "argument") for word in (arguments or {})[name.lower()])
            return _matching(words, text, Span(start, offset))

    tokens = _tokens(text, start, offset)
    if tokens is None:
        return Completions(Span(offset, offset))
    typed = Span(offset, offset)
    if tokens and tokens[-1][3] == offset:
        kind, word, word_start, _ = tokens[-1]
        if kind in ("name", "parameter") or word.startswith(("$", "`")):
            typed = Span(word_start, offset)
            tokens.pop()
        elif kind in ("string", "integer", "float", "unclosed", "bad_number"):
            return Completions(typed)
    if text.startswith("$", typed.start, offset):
        used = (lexer.unquote(word[1:]) for kind, word, _, _ in tokens if kind == "parameter")
        labels = _keywords(("$(", "$all(", "$any(") if Outline(tokens, {}).in_labels else ())
        return _matching([*labels, *_parameters([*parameters, *used])], text, typed)

    outline = Outline(tokens, variables_at_end(text[start : typed.start]))
    if outline.key(len(tokens) - 1) == "." and len(tokens) > 1:
        namespace = outline.dotted_name(len(tokens) - 2)
        routines = _routines(known, procedures=outline.inner.clause == "CALL")
        if namespace not in outline.variables and any(
            routine.text.lower().startswith(f"{namespace.lower()}.") for routine in routines
        ):
            return _matching(routines, text, Span(tokens[-1][2] - len(namespace), offset))
    following = [token[0] for token in islice(lexer.scan(text, offset), 12)]
    return _matching(_fitting(outline, schema or Schema(), parameters, following, known), text, typed)


def signature_at(text: str, offset: int, dialect: str = "") -> Signature | None:
    """The function or procedure between whose parentheses the cursor is."""
    brackets = Outline(_tokens(text, _piece_start(text, offset), offset) or [], {}).brackets
    return next(
        filter(None, (vocabulary(dialect).signature(each.function) for each in reversed(brackets))), None
    )


def _in_sql(text: str, offset: int, known: Vocabulary) -> Completions:
    """Only an extension's functions are offered."""
    word = re.search(r"\w*\Z", text[max(0, offset - 100) : offset])
    assert word
    offered = _calls(known.sql_functions.values(), "function") if len(word[0]) > 1 else ()
    return _matching(offered, text, Span(offset - len(word[0]), offset))


def _piece_start(text: str, offset: int) -> int:
    splitter = Splitter()
    splitter.feed(text[:offset])
    return splitter.offset


def _tokens(text: str, start: int, offset: int) -> list[Token] | None:
    """None in a comment, where nothing is offered."""
    if offset - start > _LONGEST_STATEMENT:
        return None
    line_start = text.rfind("\n", 0, offset) + 1
    checked = text[min(start, line_start) if start == offset else start : offset]
    if any(span.end == len(checked) and comment.startswith("//") for span, comment in comments(checked)):
        return None
    return list(lexer.scan(text[:offset], start))[:-1]


def _matching(offered: Iterable[Suggestion], text: str, span: Span) -> Completions:
    """Names that start with what is typed come first, then the graph's names that hold it."""
    typed = text[span.start : span.end].replace("`", "").lower()
    first: dict[str, Suggestion] = {}
    later: dict[str, Suggestion] = {}
    for item in offered:
        name = item.text.replace("`", "").lower()
        if name.startswith(typed):
            first.setdefault(item.text, item)
        elif len(typed) > 1 and typed in name and item.kind in ("label", "type", "property"):
            later.setdefault(item.text, item)
    return Completions(span, (*first.values(), *later.values()))


def _fitting(
    outline: Outline, schema: Schema, parameters: Iterable[str], following: list[str], known: Vocabulary
) -> Iterable[Suggestion]:
    last = len(outline.keys) - 1
    previous, inner = outline.key(last), outline.inner
    if words := _only_words(outline):
        return _keywords(words)
    if outline.in_labels and not outline.after_value:
        if inner.role == "relationship" and not inner.clause:
            return suggestions.types(schema, inner.element, undirected=_ends_undirected(following))
        if inner.role == "node" and not inner.clause:
            return suggestions.labels(schema, inner.element)
        subject = outline.variables.get(outline.dotted_name(last - 1))
        return (
            suggestions.types(schema, None)
            if subject and not subject.is_node
            else suggestions.labels(schema, None)
        )
    if previous == ".":
        if inner.role == "projection" and outline.key(last - 1) in ("{", ","):
            return suggestions.properties(schema, inner.element)
        name = outline.dotted_name(last - 1)
        return suggestions.properties(schema, outline.variables[name]) if name in outline.variables else ()
    if previous in ("{", ",") and inner.role in ("properties", "map"):
        return suggestions.properties(schema, inner.element) if inner.element else ()
    if outline.after_value:
        return _keywords(_after_value(outline))
    if not previous or (previous == "{" and inner.role == "query"):
        return _keywords(_CLAUSES if previous else _OPENINGS)
    if (next_words := _after_keyword(outline)) is not None:
        return _keywords(next_words)
    if previous == "CALL":
        return _routines(known, procedures=True)
    if inner.clause == "YIELD":
        procedure = known.procedures.get(outline.procedure)
        return (
            [Suggestion(output.name, "variable", output.type) for output in procedure.outputs]
            if procedure
            else ()
        )
    if outline.query.clause in ("MATCH", "CREATE", "MERGE"):
        if inner.role == "query":
            shortest = [form for form in vocabulary().forms.values() if "PATH" in form.returns]
            selectors = _keywords(_SELECTORS if outline.query.clause == "MATCH" else ())
            return [*_calls(shortest, "function"), *selectors] if previous == "=" else ()
        if inner.role in ("node", "relationship") and not inner.clause:
            return _variables(outline) if previous == "(" else ()
    starters = ["DISTINCT"] if previous in ("RETURN", "WITH", "(") else []
    starters += ["LEADING", "TRAILING", "BOTH"] if (inner.function, previous) == ("trim", "(") else []
    return [
        *_variables(outline),
        *_parameters(parameters),
        *_keywords(
            [*starters, "NOT", "CASE", "EXISTS", "COUNT", "COLLECT"] if previous != "CASE" else ["WHEN"]
        ),
        *_routines(known, procedures=False),
        *_keywords(["true", "false", "null"]),
    ]


def _only_words(outline: Outline) -> Sequence[str]:
    """For the places where nothing but these can follow."""
    match outline.keys[-8:]:
        case [*_, "::"] | [*_, ":", ":"] | [*_, "IS" | "NOT", "TYPED"] | [*_, "::" | ":" | "|", "LIST", "<"]:
            return _TYPES
        case [*_, ","] if outline.inner.function == "normalize":
            return ("NFC", "NFD", "NFKC", "NFKD")
        case [*_, "MATCH" | "=", "ALL"] if outline.inner.clause == "MATCH":
            return ("SHORTEST",)
        case [*earlier, "ON"] if "TRANSACTIONS" in earlier:
            return ("ERROR CONTINUE", "ERROR BREAK")
    return ()


def _ends_undirected(following: list[str]) -> bool:
    return "]" in following and following[following.index("]") + 1 :][:2] == ["-", "("]


def _after_keyword(outline: Outline) -> Sequence[str] | None:
    for length in (2, 1):
        begun = outline.keys[-length:]
        if begun[0] in _MIDWORDS:
            prefix = " ".join(begun) + " "
            if rests := [
                phrase.removeprefix(prefix) for phrase in vocabulary().keywords if phrase.startswith(prefix)
            ]:
                return rests
    return _AFTER_KEYWORD.get(outline.keys[-1])


def _after_value(outline: Outline) -> Sequence[str]:
    inner = outline.inner
    if outline.keys[:2] in (["CREATE", "INDEX"], ["CREATE", "CONSTRAINT"]):
        return ("FOR", "IF NOT EXISTS", "ON", "REQUIRE", "IS UNIQUE", "IS NODE KEY", "IS NOT NULL")
    if outline.keys[0] == "CREATE" and outline.keys[1:2] in (["VECTOR"], ["FULLTEXT"], ["TEXT"]):
        on = "ON EACH" if outline.keys[1] == "FULLTEXT" else "ON"
        return ("FOR", "IF NOT EXISTS", on, "OPTIONS") if outline.keys[2:] else ("INDEX",)
    if outline.keys[-2:] == ["SHORTEST", "integer"]:
        return ("GROUPS",)
    if inner.clause == "CALL" and "TRANSACTIONS" in outline.keys[-7:]:
        return (*_BATCHING, *_CLAUSES)
    if outline.keys.count("CASE") > outline.keys.count("END"):
        return ("WHEN", "THEN", "ELSE", "END", *_OPERATORS)
    if inner.role != "query":
        return ("WHERE", *_OPERATORS)
    return _AFTER_VALUE.get(inner.clause or "MATCH", _CLAUSES)


def _keywords(words: Iterable[str]) -> list[Suggestion]:
    return [Suggestion(word, "keyword", vocabulary().keywords.get(word, "")) for word in words]


def _variables(outline: Outline) -> Iterator[Suggestion]:
    for name, element in outline.variables.items():
        names = "".join(f":{quote_name(label)}" for label in element.names) if element else ""
        detail = "" if element is None else f"({names})" if element.is_node else f"[{names}]"
        yield Suggestion(quote_name(name), "variable", detail)


def _parameters(names: Iterable[str]) -> list[Suggestion]:
    return [Suggestion("$" + (name if name.isdecimal() else quote_name(name)), "parameter") for name in names]


def _routines(words: Vocabulary, *, procedures: bool) -> list[Suggestion]:
    if procedures:
        return _calls(words.procedures.values(), "procedure")
    return _calls([*words.functions.values(), *words.forms.values()], "function")


def _calls(signatures: Iterable[Signature], kind: str) -> list[Suggestion]:
    return [
        Suggestion(each.name + ("(" if each.parameters else "()"), kind, each.text) for each in signatures
    ]
