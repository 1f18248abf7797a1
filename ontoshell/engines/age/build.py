"""The release of AGE that a database has, and what follows from that."""

import re

from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection

_OLDEST_TRIED, _NEWEST_TRIED = (1, 5, 0), (1, 8, 0)

_BUILD = """
SELECT extversion, ARRAY(SELECT DISTINCT substr(proname, 5) FROM pg_proc
                         WHERE pronamespace = extnamespace AND starts_with(proname, 'age_')),
       extnamespace::regnamespace::name = ANY (current_schemas(true)), current_setting('search_path')
FROM pg_extension WHERE extname = 'age'"""


@frozen
class Build:
    """A release between the two that were tried is taken to have the faults of both."""

    version: str
    functions: frozenset[str] | None = None  # None if they are not known

    @property
    def has_old_grammar(self) -> bool:
        return self._numbers <= _OLDEST_TRIED

    @property
    def has_old_faults(self) -> bool:
        return self._numbers < _NEWEST_TRIED

    @property
    def has_new_faults(self) -> bool:
        return self._numbers > _OLDEST_TRIED

    @property
    def _numbers(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)))


def set_up(connection: Connection) -> Build:
    """AGE finds its operators only on the search path."""
    [(version, functions, is_on_path, path)] = connection.execute(_BUILD).fetchall()
    if not is_on_path:
        connection.configure({"search_path": f"{path}, ag_catalog" if path.strip() else "ag_catalog"})
    return Build(version, frozenset(functions))
