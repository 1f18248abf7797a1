"""A statement's rows, streamed as dictionaries."""

import weakref
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from ontoshell.model import results
from ontoshell.model.errors import OntoshellError, UsageError
from ontoshell.model.findings import Finding
from ontoshell.model.values import Row


class RowStream:
    """The rows that a statement has yet to give. It occupies the connection until it is ended."""

    def __init__(self, source: results.Result, *, in_transaction: bool) -> None:
        self._source, self._in_transaction = source, in_transaction
        self._fetched: deque[Row] = deque()
        self._failure: OntoshellError | None = None

    def next_row(self) -> Row:
        while not self._fetched:
            if self._failure:
                raise self._failure
            self._fetched.extend(next(self._source.batches))
        return self._fetched.popleft()

    def buffer(self) -> None:
        """Frees the connection, and keeps the rows. A failure waits for whoever reads that far."""
        try:
            self._fetched.extend(self._source)
        except OntoshellError as error:
            self._failure = error

    def discard(self) -> None:
        self._fetched.clear()
        if self._in_transaction:  # Cancelling the statement would abort the transaction.
            with suppress(OntoshellError):  # The transaction has then failed, and says so at its next use.
                deque(self._source.batches, maxlen=0)
        self._source.close()

    def cut_off(self, reason: str) -> None:
        """Ends the statement now. The reader must not take the rows so far for all of them."""
        try:
            # A short result is all here already, and stays readable.
            self._fetched.extend(next(self._source.batches, ()))
            if next(self._source.batches, None) is not None:
                self._failure = UsageError(reason)
        except OntoshellError as error:
            self._failure = error
        self._source.close()


class Result:
    """An iterator of rows, each a dictionary by column name. `Session.run` makes it."""

    def __init__(
        self, session: object, source: results.Result, stream: RowStream, findings: tuple[Finding, ...]
    ) -> None:
        self.columns: tuple[str, ...] = source.columns
        self.counters: Mapping[str, int] = source.counters
        self.notices: tuple[str, ...] = tuple(source.notices)
        self.findings = findings
        self._stream = stream
        self._session = session  # which would close if nothing else referred to it
        finalizer = weakref.finalize(self, stream.discard)  # so that a dropped result frees the connection
        finalizer.atexit = False
        self._discard: Callable[[], object] = finalizer

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self.columns, self._stream.next_row(), strict=True))

    def close(self) -> None:
        """Ends the statement, and drops the rows that are left."""
        self._discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
