"""The extension's audit log, and its roles for agents."""

from ontoshell.model.records import AgentRole, AuditedStatement, AuditOrder, AuditReport
from ontoshell.model.values import Value
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors

_LATEST_ENTRIES = 100_000
_ORDERS = {
    "slowest": "ORDER BY max(duration_ms) DESC NULLS LAST,",
    "commonest": "ORDER BY count(*) DESC,",
    "failed": "HAVING count(error_code) > 0 ORDER BY",
    "latest": "ORDER BY",
}
# An entry is "[graph] text", and our own reads end with a comment that is new each time.
_STATEMENTS = rf"""
SELECT btrim(regexp_replace(substr(query, length($1::text) + 1), '\n// ontoshell [0-9a-f-]+$', ''),
             E' \t\r\n'),
       coalesce(lang, ''), count(*), max(duration_ms), avg(duration_ms), max(rows_out),
       to_json(date_trunc('second', max(at))) #>> '{{{{}}}}', string_agg(DISTINCT principal, ', '),
       (array_agg(error_code ORDER BY audit_id DESC) FILTER (WHERE error_code IS NOT NULL))[1]
FROM (SELECT * FROM og_data.og_audit ORDER BY audit_id DESC LIMIT {_LATEST_ENTRIES}) latest
WHERE starts_with(query, $1::text)
GROUP BY 1, 2 {{order}} max(audit_id) DESC LIMIT $2
"""
_HAS_OLDER = f"SELECT FROM og_data.og_audit OFFSET {_LATEST_ENTRIES} LIMIT 1"
_APPLIED_LIMITS = {"statement_timeout_ms": int, "work_mem_kb": int, "read_only": bool}


class Oversight:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def statements(self, graph: str, order: AuditOrder, most: int) -> AuditReport:
        with translated_errors(self._connection):
            rows = self._connection.execute(_STATEMENTS.format(order=_ORDERS[order]), [f"[{graph}] ", most])
            statements = tuple(AuditedStatement(*row) for row in rows)
            has_older = self._connection.execute(_HAS_OLDER).rowcount
        caveats = [f"This covers the log's latest {_LATEST_ENTRIES:,} entries."] * has_older
        if order == "failed":
            caveats.append("A failure that rolls its transaction back takes its entry with it.")
        return AuditReport(statements, " ".join(caveats))

    def roles(self) -> list[AgentRole]:
        with translated_errors(self._connection):
            rows = self._connection.execute("SELECT name, limits FROM og_catalog.agent_role ORDER BY name")
        return [_role(name, limits if isinstance(limits, dict) else {}) for name, limits in rows]


def _role(name: str, limits: dict[str, Value]) -> AgentRole:
    """The extension passes over a limit of the wrong type, as it does an unknown one."""
    ignored = (key for key, value in limits.items() if type(value) is not _APPLIED_LIMITS.get(key))
    return AgentRole(name, limits, tuple(ignored))
