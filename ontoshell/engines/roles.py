"""`--role` on an engine that has no roles of its own."""

from ontoshell.model.errors import UsageError
from ontoshell.postgres.connecting import Connection

_LIMITS = """
    SELECT name, value
    FROM (SELECT option_name AS name, option_value AS value
          FROM pg_db_role_setting, pg_options_to_table(setconfig)
          WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = $1)
            AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          ORDER BY setdatabase) settings
    WHERE name IN ('statement_timeout', 'lock_timeout', 'work_mem', 'default_transaction_read_only')"""


def become_role(connection: Connection, name: str, engine: str) -> None:
    """Become that PostgreSQL role, with the limits that it would have had on logging in."""
    if not connection.execute("SELECT FROM pg_roles WHERE rolname = $1", [name]).rowcount:
        raise UsageError(f'There is no role "{name}". On {engine}, name a PostgreSQL role.')
    connection.configure(dict(connection.execute(_LIMITS, [name]).fetchall()) | {"role": name})
