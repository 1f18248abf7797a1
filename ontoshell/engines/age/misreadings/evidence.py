"""What the guard knows of a graph: its catalogue, and the first values of each property."""

from collections.abc import Sequence

import psycopg

from ontoshell.engines.age.agtype import decode, encode
from ontoshell.engines.age.catalogue import Catalogue, Label
from ontoshell.engines.age.read_store import property_access
from ontoshell.model.values import Value
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.generator import generate

_ROWS = 1000
_MOST_TABLES = 20
_VOLATILE = """
SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
WHERE provolatile = 'v' AND CASE WHEN $1 = '' THEN pg_function_is_visible(p.oid) ELSE lower(nspname) = $1 END
  AND lower(proname) = $2 AND proname NOT IN ('random', 'gen_random_uuid', 'clock_timestamp')"""


class Evidence:
    """With no server, nothing is known of the data."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def values(self, labels: Sequence[Label], key: str) -> list[Value]:
        """None is among them if some element lacks the property."""
        return []

    def has_several(self, label: Label, entries: dict[str, Value]) -> bool:
        """Whether more than one element has these properties."""
        return False

    def is_empty(self, label: Label) -> bool:
        return True

    def is_volatile(self, function: str) -> bool:
        return False


class ServerEvidence(Evidence):
    """For one review. A table that this user can't read gives no evidence."""

    def __init__(self, connection: Connection, catalogue: Catalogue) -> None:
        super().__init__(catalogue)
        self._connection = connection
        self._known: dict[tuple[str, ...], list[str | None]] = {}

    def values(self, labels: Sequence[Label], key: str) -> list[Value]:
        labels, value = labels[:_MOST_TABLES], generate(property_access("properties", key)).text
        firsts = (f"(SELECT properties FROM {each.relation} LIMIT {_ROWS // len(labels)})" for each in labels)
        query = f"SELECT {value} FROM ({' UNION ALL '.join(firsts)}) firsts"
        texts = dict.fromkeys(self._ask(query)) if labels else {}
        found: list[Value] = decode(f"[{','.join(text or 'null' for text in texts)}]")
        return found

    def has_several(self, label: Label, entries: dict[str, Value]) -> bool:
        query = f"SELECT 1 FROM {label.relation} WHERE properties @> $1::ag_catalog.agtype LIMIT 2"
        return len(self._ask(query, encode(entries))) > 1

    def is_empty(self, label: Label) -> bool:
        return not self._ask(f"SELECT 1 FROM {label.relation} LIMIT 1")

    def is_volatile(self, function: str) -> bool:
        schema, _, name = function.rpartition(".")
        return bool(self._connection.execute(_VOLATILE, [schema, name]).rowcount)

    def _ask(self, query: str, *arguments: str) -> list[str | None]:
        if (key := (query, *arguments)) not in self._known:
            try:
                with self._connection.transaction():
                    rows = self._connection.execute(query, arguments, prepare=False).fetchall()
            except psycopg.errors.InsufficientPrivilege:
                rows = []
            self._known[key] = [value for (value,) in rows]
        return self._known[key]
