"""What each tool does. They block, and raise `OntoshellError`."""

from collections.abc import Mapping

from ontoshell.cypher.text import parameters_in
from ontoshell.mcp import replies
from ontoshell.mcp.screening import screened
from ontoshell.model.errors import StatementError
from ontoshell.output.records import Record
from ontoshell.output.replies import reply_record
from ontoshell.session import tuning_loop
from ontoshell.session.guard import Verdict
from ontoshell.session.python_values import cypher_parameters
from ontoshell.session.replies import ShowDiagnosis
from ontoshell.session.session import Session

_READ_ONLY = "This is a write, and the server is read-only. Only its operator can allow writes."


class Tools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def check(self, text: str) -> Record:
        assessment = self._session.assess(self._take(text, None))
        if error := assessment.check.error:
            errors = (error, *assessment.check.later_errors)
            return {"ok": False, "errors": [replies.error_reply(each, text) for each in errors]}
        findings = replies.findings_reply(assessment.findings, text)
        return replies.compact({"ok": True, "write": assessment.check.write, "findings": findings})

    def estimate(self, text: str, parameters: Mapping[str, object] | None, *, with_sql: bool) -> Record:
        session = self._session
        assessment = session.assess(self._take(text, parameters), count=not session.options.read_only)
        if assessment.check.error:
            raise assessment.check.error
        write, explained = assessment.check.write, assessment.explained
        is_barred = write and (session.options.read_only or session.guard.protects)
        is_stopped = is_barred or session.guard.holding(assessment) or assessment.missing_parameters
        return replies.compact(
            {
                "would_run": not is_stopped,
                "write": write,
                "refused": _READ_ONLY if is_barred else None,
                **replies.figures(assessment),
                "findings": replies.findings_reply(assessment.findings, text),
                "sql": explained.compiled.sql if with_sql and explained else None,
            }
        )

    def run(self, text: str, parameters: Mapping[str, object] | None, most_rows: int) -> Record:
        verdict = self._judge(text, parameters)
        with self._session.run(verdict) as result:
            rows = replies.rows_reply(result, most_rows)
        findings = replies.findings_reply(verdict.assessment.findings, text)
        written = {"committed": True, "counters": result.counters} if verdict.write else {}
        remarks = replies.compact({"notices": result.notices, "findings": findings})
        return (rows if result.columns else {}) | written | remarks

    def why_empty(self, text: str, parameters: Mapping[str, object] | None) -> Record:
        diagnosis = tuning_loop.why_empty(self._session, self._judge(text, parameters))
        return reply_record(ShowDiagnosis(diagnosis))

    def _take(self, text: str, parameters: Mapping[str, object] | None) -> str:
        self._session.parameters = cypher_parameters(parameters)
        return screened(text)

    def _judge(self, text: str, parameters: Mapping[str, object] | None) -> Verdict:
        text = self._take(text, parameters)
        session = self._session
        if session.options.read_only and session.check(text).write:
            raise StatementError(_READ_ONLY, kind="ReadOnly")
        if missing := [name for name in parameters_in(text) if name not in session.parameters]:
            raise StatementError(f"`parameters` has no {', '.join(missing)}.", kind="MissingParameter")
        return session.judge(text)
