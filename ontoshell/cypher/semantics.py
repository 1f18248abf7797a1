"""Everything that can be known to be wrong with a statement from its text alone."""

from collections.abc import Mapping
from functools import lru_cache

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.checking.clauses import QueryChecker
from ontoshell.cypher.checking.scopes import Analysis as Analysis
from ontoshell.cypher.parser import parse
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Check


def analyze(
    statement: s.Statement, procedures: Mapping[str, Signature] | None = None, *, foreign: bool = False
) -> Analysis:
    """Raises the first fault, with openCypher's name for it as its `kind`.

    `procedures` replaces the vocabulary's. With `foreign`, unknown functions and procedures pass.
    """
    analysis = Analysis(statement)
    if isinstance(statement, s.Query):
        analysis.columns = tuple(QueryChecker(analysis, procedures, foreign=foreign).statement(statement))
    return analysis


@lru_cache(maxsize=4)
def analyze_text(text: str) -> tuple[s.Statement, Analysis]:
    statement = parse(text)
    return statement, analyze(statement)


def check(text: str) -> Check:
    try:
        statement, _ = analyze_text(text)
    except StatementError as error:
        return Check(error=error)
    return Check(facts.clause_names(statement), facts.is_write(statement))
