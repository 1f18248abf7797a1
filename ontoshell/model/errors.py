"""Every failure that a user can cause or meet. Front ends show these and never a traceback."""

import re

from ontoshell.model.findings import Finding, Fix, Severity, Span


class OntoshellError(Exception):
    """`message` is a plain sentence with the cause and, where there is one, the remedy."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class UsageError(OntoshellError):
    """Wrong arguments, settings or suite."""

    exit_code = 2


class ConnectionFailed(OntoshellError):
    """No usable connection or graph could be had."""

    exit_code = 3


class PasswordNeeded(ConnectionFailed):
    """The server wants a password and none was given."""


class ConnectionLost(ConnectionFailed):
    """The connection broke. The message says what became of the work in hand."""


class StatementError(OntoshellError):
    """The statement's own fault. `kind` is openCypher's name for it, such as `UndefinedVariable`.

    `fix` mends the text, where what was meant is plain.
    """

    def __init__(
        self, message: str, span: Span | None = None, *, kind: str = "", fix: Fix | None = None
    ) -> None:
        super().__init__(message)
        self.span = span
        self.kind = kind
        self.fix = fix


class CypherSyntaxError(StatementError):
    """Found from the text alone: grammar, scope or static types."""


class Unsupported(StatementError):
    """Valid Cypher that is refused. The message names the feature."""


class Interference(OntoshellError):
    """Circumstances stopped the statement, not its text."""


class Blocked(Interference):
    """A lock was not granted in time, or a deadlock was broken."""


class TimedOut(Interference):
    """The statement timeout ran out."""


class Cancelled(Interference):
    exit_code = 130


def as_finding(error: StatementError) -> Finding:
    """For where errors are listed and fixed beside findings."""
    code = re.sub("(?<=[a-z])(?=[A-Z])", "-", error.kind).lower() or "invalid-statement"
    if isinstance(error, Unsupported):
        code = "unsupported"
    elif error.kind == "UnexpectedSyntax":
        code = "syntax-error"
    return Finding(code, Severity.WARNING, error.message, error.span, error.fix)
