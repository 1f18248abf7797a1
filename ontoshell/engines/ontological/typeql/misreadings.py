"""The TypeQL that the extension accepts and then runs as something else."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.typeql.lexer import Token, code_tokens
from ontoshell.typeql.outline import ANONYMOUS, DEFINING, WRITING, Stage, stages_of, variables_in

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def misreadings(text: str) -> list[Finding]:
    stages, tokens = stages_of(text), code_tokens(text)
    found = [*_stage_order(stages), *_anonymous_variables(stages, tokens)]
    return found if any(stage.name in DEFINING for stage in stages) else [*found, *_strings(tokens)]


def _held(code: str, span: Span, message: str, fix: Fix | None = None) -> Finding:
    return Finding(f"misread-{code}", Severity.WARNING, message, span, fix)


def _span(token: Token) -> Span:
    return Span(token.start, token.end)


def _stage_order(stages: Sequence[Stage]) -> Iterator[Finding]:
    earlier: set[str] = set()
    for stage in stages:
        place = _span(stage.keyword)
        new_query = Fix("End the query before it", (Edit(Span(place.start, place.start), "end;\n"),))
        if stage.name in DEFINING and earlier:
            message = f"Ontological passes over a {stage.name} that is not the first stage of its query."
            yield _held("skipped-clause", place, message, new_query)
        elif earlier & {"fetch", *DEFINING}:
            ending = "fetch" if "fetch" in earlier else "define"
            message = f"No stage may follow {ending}, and Ontological would run this as a part of that query."
            yield _held("invalid", place, message, new_query if stage.name in ("match", "insert") else None)
            return
        elif stage.name == "match" and earlier & WRITING:
            message = "Ontological runs this match before the earlier write, which it repeats for each row."
            yield _held("write-order", place, message)
        elif stage.name == "match" and (passed := earlier - {"with", "match", "sort"}):
            message = f"Ontological runs this match before the earlier {' and '.join(sorted(passed))}."
            severity = Severity.HINT if passed <= {"select", "distinct"} else Severity.WARNING
            yield Finding("misread-order", severity, message, place)
        if stage.name == "redefine":
            yield _held("schema", place, "Ontological takes redefine for define, and keeps what is defined.")
        earlier.add(stage.name)


def _anonymous_variables(stages: Sequence[Stage], tokens: Sequence[Token]) -> Iterator[Finding]:
    matched = (token for stage in stages if stage.name in ("match", "fetch") for token in stage.tokens)
    uses = [token for token in matched if token.text == ANONYMOUS]
    if len(uses) > 1:
        taken = set(variables_in(tokens))
        names = (name for n in range(1, len(uses) + len(taken) + 1) if (name := f"$any{n}") not in taken)
        fix = Fix("Name each, which adds columns", tuple(Edit(_span(use), next(names)) for use in uses))
        yield _held("id", _span(uses[1]), "Ontological takes every $_ of a query for one variable.", fix)


def _strings(tokens: Sequence[Token]) -> Iterator[Finding]:
    for before, token in pairwise(tokens):
        if token.kind == "string" and "u" in _ESCAPE.findall(token.text):
            yield _held("escape", _span(token), r"Ontological doesn't read \u. Write the character itself.")
        if before.text != "contains":
            continue
        message = "Ontological's contains takes _ and % for wildcards, and a backslash for an escape."
        if token.kind != "string":
            yield Finding("misread-wildcard", Severity.HINT, message, _span(token))
        elif re.search(r"[_%]|\\\\", token.text):
            yield _held("wildcard", _span(token), f"{message} Use like, which takes a regular expression.")
