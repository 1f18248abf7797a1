"""Resolving a statement: what its names mean, and all that can be known to be wrong from its text alone."""

from collections.abc import Mapping
from functools import lru_cache

from ontoshell.cypher import facts, features
from ontoshell.cypher import syntax as s
from ontoshell.cypher.checking.clauses import QueryChecker
from ontoshell.cypher.parser import fix_throughout, parse, parse_recovering
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.vocabulary import Signature
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Check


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
    """Like `resolve`, but it raises the first fault. Unless `foreign`, so is what our compiler lacks.

    Its `statement` is then what the compiler takes, with procedures' bodies in place of their calls.
    """
    resolved, faults = _checked(statement, procedures, foreign=foreign)
    if faults:
        if faults[0].fix:
            faults[0].fix = fix_throughout(faults[0].fix, faults[1:])
        raise faults[0]
    return resolved


@lru_cache(maxsize=4)
def analyze_text(text: str) -> tuple[s.Statement, Resolved]:
    resolved = analyze(parse(text))
    return resolved.statement, resolved


def errors_in(text: str, *, foreign: bool = False) -> list[StatementError]:
    """Every syntax error; or if there is none, every fault that `analyze` could raise."""
    statement, errors = parse_recovering(text)
    return errors if errors or not statement else _checked(statement, None, foreign=foreign)[1]


def check(text: str) -> Check:
    try:
        analyze_text(text)
    except StatementError as error:
        return Check(error=error, later_errors=tuple(errors_in(text)[1:]))
    statement = parse(text)
    return Check(facts.clause_names(statement), facts.is_write(statement))


def inlined(statement: s.Statement) -> s.Statement:
    """What the statement does, with procedures' bodies in place of their calls. With a fault, itself."""
    if not (isinstance(statement, s.Query) and _calls_procedures(statement)):
        return statement
    resolved, faults = _checked(statement, None, foreign=False)
    return statement if faults else resolved.statement


def _checked(
    statement: s.Statement, procedures: Mapping[str, Signature] | None, *, foreign: bool
) -> tuple[Resolved, list[StatementError]]:
    resolved = resolve(statement, procedures, foreign=foreign)
    faults = _faults(resolved, foreign=foreign)
    if faults or foreign or not isinstance(statement, s.Query) or not _calls_procedures(statement):
        return resolved, faults
    from ontoshell.cypher.procedures.expansion import expanded

    try:
        whole = expanded(statement)
    except StatementError as error:
        return resolved, [error]
    resolved = resolved if whole is statement else resolve(whole, procedures)
    faults = _faults(resolved, foreign=False)
    for fault in faults:
        fault.fix = None  # It would edit the inside of a string, or text that is not there.
    return resolved, faults


def _calls_procedures(query: s.Query) -> bool:
    parts = s.walk(query, lambda part: isinstance(part, s.Query | s.SingleQuery | s.CallSubquery))
    return any(isinstance(part, s.CallProcedure) for part in parts)


def _faults(resolved: Resolved, *, foreign: bool) -> list[StatementError]:
    lacking = [] if foreign else features.refusals(resolved.statement.features, features.COMPILED)
    return [*lacking, *resolved.errors]
