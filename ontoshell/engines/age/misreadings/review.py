"""One pass over a statement. It is a pure function of the text and the parameters, apart from `Evidence`."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.misreadings.evidence import Evidence
from ontoshell.engines.age.misreadings.reading import ReadRules
from ontoshell.engines.age.misreadings.state import Review
from ontoshell.engines.age.misreadings.writing import WriteRules
from ontoshell.model.findings import Finding
from ontoshell.model.values import Parameters

_INSTEAD = {
    "CreatingVarLength": ("misread-invalid", "AGE would make one relationship."),
    "DifferentColumnsInUnion": ("misread-union", "AGE would pair the columns by position."),
}


def review_statement(
    text: str, resolved: Resolved, build: Build, parameters: Parameters, evidence: Evidence
) -> list[Finding]:
    review, statement = Review(text, resolved, build, parameters, evidence), resolved.statement
    if not isinstance(statement, s.Query):
        return []
    for error in resolved.errors:
        code, instead = _INSTEAD[error.kind]
        review.report(code, error.span or statement, f"{error.message} {instead}", sure=True)
    for part in statement.parts[1:2]:
        review.unproven(part)
    for part in statement.parts:
        (WriteRules if is_write(part) else ReadRules)(review, part).apply()
    return review.findings
