"""The user's own connection: its transaction, and what a failure or a lost connection does to that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto

import psycopg
from psycopg.pq import TransactionStatus

from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import ConnectionLost, StatementError
from ontoshell.postgres.errors import translated_errors
from ontoshell.session.engine_slot import EngineSlot
from ontoshell.session.write_log import Write, WriteLog

_SAVEPOINT = "ontoshell_statement"
_BEFORE_WRITE = "ontoshell_write_{}"
# Each open savepoint holds a lock, and slows every read of the transaction's own rows a little.
_MOST_SAVEPOINTS = 1000
_MOST_SAVEPOINTS_IN_A_SCRIPT = 100
_LOST = "The transaction was lost, and none of it was committed."
_HOW_TO_GO_ON = "End it with :rollback."


class Transaction(Enum):
    NONE = auto()
    OPEN = auto()
    FAILED = auto()  # already undone, but it refuses statements until the user ends it too


class Transactions:
    """With `keep_earlier_work`, a failure in a transaction costs that statement only."""

    def __init__(self, slot: EngineSlot, notify: Callable[[str], None], *, keep_earlier_work: bool) -> None:
        self.state = Transaction.NONE
        self.writes = WriteLog()
        self.write_in_hand = Write()  # for whoever runs it to replace
        self._failure = ""
        self._slot = slot
        self._notify = notify
        self._keep_earlier_work = keep_earlier_work
        self._most_savepoints = _MOST_SAVEPOINTS if keep_earlier_work else _MOST_SAVEPOINTS_IN_A_SCRIPT

    def begin(self) -> None:
        with self._slot.turn():
            if self.state is Transaction.OPEN:
                raise StatementError("A transaction is already open. End it with :commit or :rollback.")
            connection = self._engine().connection
            with translated_errors(connection):
                connection.execute("BEGIN")
            self.state = Transaction.OPEN
            self.writes.discard()

    def commit(self) -> None:
        with self._slot.turn():
            state, self.state = self.state, Transaction.NONE
            if state is Transaction.NONE:
                raise StatementError("No transaction is open. Start one with :begin.")
            if state is Transaction.FAILED:
                raise StatementError(self._failure)
            if not self._slot.is_alive():
                raise ConnectionLost("The connection was lost before the commit, so nothing was committed.")
            engine = self._slot.live_engine()
            try:
                with self._slot.cancellable(), translated_errors(engine.connection):
                    engine.connection.execute("COMMIT")
                self.writes.commit()
            except ConnectionLost as error:
                self.writes.committed = None
                raise ConnectionLost(
                    f"{error.message} The outcome of the commit is unknown: look at the data before you "
                    "repeat the transaction."
                ) from error
            finally:
                self.writes.discard()
                self._undo(engine, "ROLLBACK")
            engine.transaction_ended()

    def rollback(self) -> None:
        with self._slot.turn():
            state, self.state = self.state, Transaction.NONE
            if state is Transaction.NONE:
                raise StatementError("No transaction is open. Start one with :begin.")
            self.writes.discard()
            if (engine := self._slot.current) and self._undo(engine, "ROLLBACK"):
                engine.transaction_ended()

    def undo_last_write(self) -> Write:
        with self._slot.turn():
            engine = self._engine()
            if not self.writes.undoable:
                raise StatementError(
                    f"Earlier writes can't be undone one by one: a transaction's savepoints are released "
                    f"after every {self._most_savepoints:,}. :rollback undoes them all."
                    if self.writes.has_settled
                    else "There is no write to undo in this transaction."
                )
            savepoint = _BEFORE_WRITE.format(len(self.writes.undoable) - 1)
            with self._recovering(engine, None, write=False):
                engine.connection.execute(f"ROLLBACK TO {savepoint}; RELEASE {savepoint}")
                write = self.writes.pop()
                engine.connection.configure(engine.connection.settings)  # A later :set was undone too.
                engine.transaction_ended()
            return write

    def require_usable(self) -> None:
        if self.state is Transaction.FAILED:
            raise StatementError(f"{self._failure} {_HOW_TO_GO_ON}")

    @contextmanager
    def statement(self, *, write: bool) -> Iterator[Engine]:
        """The turn for one of the user's statements. Nothing is ever repeated."""
        with self._slot.turn():
            engine = self._engine()
            inside = self.state is Transaction.OPEN
            is_full = len(self.writes.undoable) == self._most_savepoints
            savepoint = (
                _BEFORE_WRITE.format(0 if is_full else len(self.writes.undoable)) if write else _SAVEPOINT
            )
            protected = self._keep_earlier_work and inside
            if write:
                self.write_in_hand = Write(gap="it creates or drops a graph")
            with self._recovering(engine, savepoint if protected else None, write=write):
                if inside and write and is_full:  # PostgreSQL can't release just the oldest.
                    engine.connection.execute(f"RELEASE {savepoint}")
                    self.writes.settle()
                if protected or (inside and write):
                    engine.connection.execute(f"SAVEPOINT {savepoint}")
                with self._slot.cancellable():
                    yield engine
                if write and inside:
                    self.writes.add(self.write_in_hand)
                elif write:
                    self.writes.committed = self.write_in_hand
                elif protected:
                    engine.connection.execute(f"RELEASE {savepoint}")

    @contextmanager
    def glance(self, limits: str) -> Iterator[Engine]:
        """A look inside the open transaction that leaves nothing in it. `limits` is SET LOCAL statements."""
        with self._slot.turn():
            engine = self._engine()
            inside = self.state is Transaction.OPEN  # it may have ended while this waited for its turn
            with self._recovering(engine, _SAVEPOINT if inside else None, write=False):
                engine.connection.execute(f"{f'SAVEPOINT {_SAVEPOINT}' if inside else 'BEGIN'}; {limits}")
                with self._slot.cancellable():
                    yield engine
            self._settle(engine, _SAVEPOINT if inside else None)

    def _engine(self) -> Engine:
        self.require_usable()
        if self._slot.current and self._slot.is_alive():
            return self._slot.current
        if self.state is Transaction.OPEN:
            raise ConnectionLost(f"The connection was lost. {self._fail(_LOST)}")
        was_connected = self._slot.current is not None
        engine = self._slot.live_engine()
        if was_connected:
            self._notify("Reconnected, with the same graph, role and limits.")
        return engine

    @contextmanager
    def _recovering(self, engine: Engine, savepoint: str | None, *, write: bool) -> Iterator[None]:
        try:
            with translated_errors(engine.connection):
                yield
        except ConnectionLost as error:
            engine.connection.close()
            raise ConnectionLost(f"{error.message} {self._fate(write=write)}") from error
        except BaseException:
            self._settle(engine, savepoint)
            raise

    def _fate(self, *, write: bool) -> str:
        if self.state is Transaction.OPEN:
            return self._fail(_LOST)
        if write:
            self.writes.committed = None
            return "The outcome of the write is unknown: look at the data before you repeat it."
        return "Nothing was changed, and the next statement reconnects."

    def _settle(self, engine: Engine, savepoint: str | None) -> None:
        if savepoint and self._undo(engine, f"ROLLBACK TO {savepoint}; RELEASE {savepoint}"):
            return
        self._undo(engine, "ROLLBACK")
        if self.state is Transaction.OPEN:
            self._fail("A statement failed, so the transaction was rolled back.")

    def _fail(self, reason: str) -> str:
        self.state, self._failure = Transaction.FAILED, reason
        self.writes.discard()
        return f"{reason} {_HOW_TO_GO_ON}"

    @staticmethod
    def _undo(engine: Engine, sql: str) -> bool:
        connection = engine.connection
        with suppress(psycopg.Error):
            if connection.info.transaction_status is not TransactionStatus.IDLE:
                connection.execute(sql)
                return True
        return False
