"""Resolving a statement: what its names mean, and all that can be known to be wrong from its text alone."""

from collections.abc import Mapping
from functools import lru_cache

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.checking.clauses import QueryChecker
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Check

Analysis = Resolved


def resolve(
    statement: s.Statement, procedures: Mapping[str, Signature] | None = None, *, foreign: bool = False
) -> Resolved:
    """Never raises: faults are in `errors`, each with openCypher's name for it as its `kind`.

    `procedures` replaces the vocabulary's. With `foreign`, unknown functions and procedures pass.
    """
    resolved = Resolved(statement)
    if isinstance(statement, s.Query):
        resolved.columns = tuple(QueryChecker(resolved, procedures, foreign=foreign).statement(statement))
    return resolved


def analyze(
    statement: s.Statement, procedures: Mapping[str, Signature] | None = None, *, foreign: bool = False
) -> Resolved:
    """Like `resolve`, but it raises the first fault."""
    resolved = resolve(statement, procedures, foreign=foreign)
    if resolved.errors:
        raise resolved.errors[0]
    return resolved


@lru_cache(maxsize=4)
def analyze_text(text: str) -> tuple[s.Statement, Resolved]:
    statement = parse(text)
    return statement, analyze(statement)


def check(text: str) -> Check:
    try:
        statement, _ = analyze_text(text)
    except StatementError as error:
        return Check(error=error)
    return Check(facts.clause_names(statement), facts.is_write(statement))
