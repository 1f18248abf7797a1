"""What this process has just learnt of a database, so that a script needn't ask again for every statement.

It is shared between engines, because a session judges a statement on one connection and runs it on another.
"""

import time
from collections.abc import Iterable

from ontoshell.postgres.connecting import Connection

_SECONDS_A_STAMP_STANDS = 0.005
_SECONDS_A_COLUMN_STAYS_FULL = 2.0


class Recent:
    def __init__(self) -> None:
        self._stamp: tuple[str | None, float] = (None, 0.0)
        self._full_until: dict[int, dict[str, float]] = {}

    def note_stamp(self, stamp: str | None) -> None:
        """The catalogue's stamp as a write found it, or None if it may have changed it."""
        self._stamp = (stamp, time.monotonic() + _SECONDS_A_STAMP_STANDS)

    def vouches_for(self, stamp: str) -> bool:
        noted, until = self._stamp
        return noted == stamp and time.monotonic() < until

    def note_full(self, type_id: int, key: str) -> None:
        """Every element has the property, which took a whole scan to prove."""
        self._full_until.setdefault(type_id, {})[key] = time.monotonic() + _SECONDS_A_COLUMN_STAYS_FULL

    def is_full(self, type_id: int, key: str) -> bool:
        return time.monotonic() < self._full_until.get(type_id, {}).get(key, 0.0)

    def forget_full(self, type_ids: Iterable[int] | None = None) -> None:
        for type_id in list(self._full_until if type_ids is None else type_ids):
            self._full_until.pop(type_id, None)


_BY_DATABASE: dict[tuple[str, int, str], Recent] = {}


def recent_for(connection: Connection) -> Recent:
    info = connection.info
    return _BY_DATABASE.setdefault((info.host, info.port, info.dbname), Recent())
