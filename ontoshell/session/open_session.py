"""What a database, and the other sessions on it, know of a session."""

from typing import Protocol


class OpenSession(Protocol):
    name: str
    graph: str

    @property
    def state(self) -> str: ...

    @property
    def in_transaction(self) -> bool: ...

    @property
    def backend_pid(self) -> int: ...

    def rollback(self) -> None: ...

    def cancel(self) -> None: ...

    def close(self) -> None: ...
