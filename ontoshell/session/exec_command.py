"""`:exec`, which runs SQL in the session's transaction: read-only, unless the user agrees to a write."""

import re
from collections import Counter
from collections.abc import Sequence

from ontoshell.config.secrets import without_passwords
from ontoshell.cypher.embedded_sql import first_token
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Row
from ontoshell.postgres.user_sql import UserSql
from ontoshell.session.invocation import Invocation, WrongArguments
from ontoshell.session.replies import ConfirmationNeeded, Listing, Reply
from ontoshell.session.session import Session
from ontoshell.session.session_commands import Refused
from ontoshell.session.write_log import Write

# Only these are tried as reads. A read-only transaction would let some writes through, such as REINDEX.
_MAY_BE_READS = ("SELECT", "WITH", "VALUES", "TABLE", "SHOW", "EXPLAIN", "(")
_REFUSED = {
    ("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE"): (
        "the transaction is the session's. Use :begin, :commit, :rollback and :undo."
    ),
    ("SET", "RESET"): "estimates and later connections would not have the setting. Use :set and :reset.",
    ("PREPARE", "EXECUTE", "DEALLOCATE", "DECLARE", "FETCH", "MOVE", "CLOSE"): (
        "it keeps no prepared statements or cursors. Run the statement itself."
    ),
    ("DISCARD", "LISTEN", "UNLISTEN", "LOAD"): "it would change the connection for good. Use psql.",
    ("COPY",): "it moves no files. Run a SELECT and export its rows, or use psql.",
}
_READ_ONLY_TRANSACTION = "25006"
_LONGEST_QUOTED = 300


def execute(call: Invocation) -> Reply:
    session = call.session
    # Blanked and not cut, so that the server's positions count from the argument's start.
    sql, declared = re.subn(r"(?i)^write\b", lambda word: " " * len(word[0]), call.argument)
    verb = _verb(sql)
    with session.working() as engine:
        statement = UserSql(engine.connection, sql)
        if verb in _MAY_BE_READS and not (declared or call.anyway):
            try:
                return _listing(session, statement, statement.read(_most_rows(session)))
            except StatementError as error:
                if error.kind != _READ_ONLY_TRANSACTION:
                    raise
        ((read_only,),) = engine.connection.execute("SHOW transaction_read_only")
    session.require_writable()
    if read_only == "on":
        raise StatementError("This SQL writes, and the session's role or the server is read-only.")
    if not call.anyway and (session.guard.protects or not declared):
        raise _objection(session, sql, declared=bool(declared))
    return _write(session, sql)


def _verb(sql: str) -> str:
    if "\0" in sql:
        raise StatementError("PostgreSQL can't take a NUL character.")
    verb = first_token(sql)
    if verb in ("", ";"):  # the server would pass over an empty statement, and run the next
        raise WrongArguments
    if reason := next((reason for verbs, reason in _REFUSED.items() if verb in verbs), None):
        raise Unsupported(f":exec doesn't run {verb}, as {reason}")
    return verb


def _objection(session: Session, sql: str, *, declared: bool) -> Exception:
    if not session.options.interactive:
        remedies = ["begin it with `:exec write`"] * (not declared)
        remedies += ["pass --force, as this connection is protected"] * session.guard.protects
        return Refused(f"Held back, as this SQL writes. To run it, {' and '.join(remedies)}.")
    quoted = without_passwords(sql).strip()
    quoted = quoted if len(quoted) <= _LONGEST_QUOTED else f"{quoted[:_LONGEST_QUOTED]}…"
    fate = (
        "Until you commit, :undo takes it back."
        if session.in_transaction
        else "It commits at once, and :undo can't take it back."
    )
    lead = "This connection is protected. " * session.guard.protects
    return ConfirmationNeeded(
        f"{quoted}\n\n{lead}This SQL writes, and no write limit applies. {fate} Run it?"
    )


def _write(session: Session, sql: str) -> Reply:
    with session.working(write=True) as engine:
        statement = UserSql(engine.connection, sql)
        rows, tag = statement.write(_most_rows(session))
        session.note_write(Write(Counter({"SQL statements-run": 1}), gap="SQL's changes are not recorded"))
        engine.transaction_ended()
    session.estimator.forget()
    fate = "not committed yet" if session.in_transaction else "committed"
    return _listing(session, statement, rows, f"{tag}, {fate}.")


def _most_rows(session: Session) -> int | None:
    """One more than is shown, to tell whether any were left."""
    return session.database.settings.row_cap + 1 if session.options.interactive else None


def _listing(session: Session, statement: UserSql, rows: Sequence[Row], outcome: str = "") -> Listing:
    cut = len(rows) == _most_rows(session)
    remark = "\n".join(filter(None, [outcome, *statement.notices]))
    return Listing(statement.columns, rows[:-1] if cut else rows, "SQL", remark, cut=cut)
