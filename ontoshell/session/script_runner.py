"""The script runner that every front end uses: `:source`, what a failure undoes and skips, the exit code.

    runner = ScriptRunner(session, scripts)
    for event in runner:
        with runner.handling():
            ...  # show it, or set a question's `answer`

Taking an event blocks, and may be done from any thread.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from ontoshell.config.secrets import without_passwords
from ontoshell.cypher.script_files import Script, require_decoded
from ontoshell.model.errors import Cancelled, ConnectionFailed, ConnectionLost, OntoshellError, StatementError
from ontoshell.session import replies
from ontoshell.session.events import Assessed, Event, Failed, Notice, Replied, Started
from ontoshell.session.guard import Held
from ontoshell.session.open_session import OpenSession
from ontoshell.session.parameter_scopes import ParameterScopes
from ontoshell.session.pieces import BackedOut, Events, command_events, statement_events
from ontoshell.session.script_reader import ScriptPiece, ScriptReader, TypedText
from ontoshell.session.session import Session
from ontoshell.tuning.figures import exactly

if TYPE_CHECKING:
    from ontoshell.config.history import Outcome

_ENDINGS = (":commit", ":rollback")
# These change no data, and the statements after the skipped ones may rely on them.
_NEVER_SKIPPED = (
    ":param",
    ":use",
    ":exact",
    ":language",
    ":source",
    ":run",
    ":sessions",
    ":connect",
    ":format",
    ":timing",
    ":exit",
)
# The gravest thing that happened decides the exit code.
_BY_GRAVITY = (0, Held.exit_code, OntoshellError.exit_code, ConnectionFailed.exit_code, Cancelled.exit_code)


class OutputFailed(OntoshellError):
    """The front end can show no more, as on a full disk, so there is no point in going on."""


class ScriptOptions(NamedTuple):
    dry_run: bool = False  # statements are assessed, and none is run
    fail_at_end: bool = False
    single_transaction: bool = False
    keep_transactions: bool = False  # the session goes on afterwards, so the user's transactions stay open
    exact: bool = False  # the statements run in exact mode, whatever the session's is


class ScriptRunner:
    def __init__(
        self,
        session: Session,
        scripts: Sequence[Script | TypedText],
        options: ScriptOptions = ScriptOptions(),  # noqa: B008
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.session = session  # follows :sessions
        self.reader = ScriptReader(scripts, session.language)
        self.exit_code = 0
        self.stopped_at: ScriptPiece | None = None  # where a failure or the user's no ended the run
        self.last_typed: ScriptPiece | None = None
        self._typed_count = sum(len(each.pieces) for each in scripts if isinstance(each, TypedText))
        self._options, self._on_progress = options, on_progress
        self._stopped = False
        self._thrown: BaseException | None = None
        self._users_own: list[OpenSession] = []  # in a transaction since before the file in hand
        self._skipped: Counter[Session] = Counter()  # has the sessions whose transaction failed
        self._astray: set[Session] = set()  # their last :use failed, so they are on the wrong graph
        self._scopes = ParameterScopes()
        self._events = self._run()

    def __iter__(self) -> Iterator[Event]:
        return self._events

    @contextmanager
    def handling(self) -> Iterator[None]:
        """A failure while an event is handled, as in reading its rows, is the failure of its piece."""
        try:
            yield
        except BrokenPipeError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            self.fail(error)

    @property
    def outcome(self) -> "Outcome":
        """Of the run so far, for the history."""
        if self.exit_code == Cancelled.exit_code:
            return "cancelled"
        if self.stopped_at is None:
            return "ok"
        return "held" if self.exit_code in (0, Held.exit_code) else "failed"

    def fail(self, error: BaseException) -> None:
        """The piece in hand fails when the next event is taken."""
        self._thrown = error

    def stop(self) -> None:
        """No further piece is begun."""
        self._stopped = True

    def abandon(self, exit_code: int = 0) -> Iterator[Event]:
        """Ends the run in place of taking more events."""
        self._events.close()
        self.note(exit_code)
        return self._leave_nothing_open()

    def note(self, code: int) -> None:
        if self.exit_code in _BY_GRAVITY:  # otherwise it is the script's own choice
            self.exit_code = max(self.exit_code, code if code in _BY_GRAVITY else 1, key=_BY_GRAVITY.index)

    def _run(self) -> Events[None]:
        as_one = self._options.single_transaction and not self._options.dry_run
        if as_one:
            self.session.begin()
        for at in self.reader:
            self._scopes.move_to(at)
            if at.script is None:
                self.last_typed = at
                self._users_own = [each for each in self.session.database.all_sessions if each.in_transaction]
            yield from self._take(at)
            if self._stopped:
                break
        self._scopes.move_to(None)
        if as_one and self.exit_code == 0:
            self.session.commit()
        yield from self._leave_nothing_open()

    def _take(self, at: ScriptPiece) -> Events[None]:
        command = ""
        try:
            yield Started(at)
            self._raise_what_was_thrown()
            require_decoded(at.text)
            command = _command_name(at)
            lasts = command == ":language" and not at.is_in_file
            speaking = nullcontext() if lasts else self.session.speaking(at.language)
            with speaking, closing(self._piece(at, command)) as events:
                for event in events:
                    yield event
                    self._raise_what_was_thrown()
        except BackedOut:
            self._stopped, self.stopped_at = True, at
            yield from self._undo(at, command)
        except (Exception, KeyboardInterrupt) as cause:
            error = _as_failure(cause)
            self.note(error.exit_code)
            if not self._goes_on_after(error):
                self._stopped, self.stopped_at = True, at
            yield Failed(at, error)
            yield from self._undo(at, command)

    def _raise_what_was_thrown(self) -> None:
        error, self._thrown = self._thrown, None
        if error:
            raise error

    def _piece(self, at: ScriptPiece, command: str) -> Events[None]:
        if self._options.dry_run and not command:
            yield from self._assess(at)
        elif command not in _NEVER_SKIPPED and self.session in self._skipped:
            yield from self._skip(at, command)
        elif command not in _NEVER_SKIPPED and self.session in self._astray:
            return
        elif command:
            yield from self._command(at, command)
        else:
            in_script = at.script is not None or at.number < self._typed_count
            yield from statement_events(
                self.session,
                at,
                in_script=in_script,
                on_progress=self._on_progress,
                exact=self._options.exact,
            )

    def _assess(self, at: ScriptPiece) -> Events[None]:
        """An invalid statement doesn't stop a dry run, as nothing could depend on its having run."""
        assessment = self.session.assess(at.text, folder=at.folder, count=True)
        if error := assessment.check.error:
            self.note(error.exit_code)
            yield Failed(at, error)
        yield Assessed(at, assessment)

    def _skip(self, at: ScriptPiece, command: str) -> Events[None]:
        if command in _ENDINGS:
            skipped = exactly(self._skipped.pop(self.session), "statement")
            yield Notice(f"Skipped {skipped} of the failed transaction. Nothing of it was committed.", at)
        else:
            self._skipped[self.session] += 1

    def _command(self, at: ScriptPiece, name: str) -> Events[None]:
        from ontoshell.session.commands import COMMANDS

        dry_run, as_one = self._options.dry_run, self._options.single_transaction
        if dry_run and not COMMANDS[name].in_dry_run:
            return
        if as_one and name in (":begin", ":commit"):
            return  # the script's own transactions become parts of the one
        if as_one and name in (":rollback", ":sessions", ":connect"):
            raise StatementError(f"{name} cannot be used with --single-transaction.")
        reply = yield from command_events(self.session, at)
        if name == ":use":
            self._astray.discard(self.session)
        match reply:
            case replies.RunFile(path, arguments):
                self.reader.source(path, at)
                if arguments is not None:
                    self._scopes.enter(at, self.session.parameters, arguments)
            case replies.Done() if name == ":param" and self._scopes:
                self._scopes.keep_given()
                return
            case replies.Done() if name == ":language" and at.is_in_file:
                return  # It ends with the file, so announcing it would mislead.
            case replies.SwitchSession(session):
                self.session = session
            case replies.Exit(code):  # Exiting with 0 hides no earlier failure.
                self._stopped, self.exit_code = True, (0 if dry_run else code) or self.exit_code
        if not dry_run:
            yield Replied(at, reply)

    def _goes_on_after(self, error: OntoshellError) -> bool:
        # In a single transaction, the first failure has undone everything: there is nothing to go on with.
        wanted = self._options.fail_at_end and not self._options.single_transaction
        unreachable = isinstance(error, ConnectionFailed) and not isinstance(error, ConnectionLost)
        return wanted and not unreachable and not isinstance(error, Cancelled | OutputFailed)

    def _undo(self, at: ScriptPiece, command: str) -> Events[None]:
        """A script's transaction ends with its first failure. One that a person opened is theirs to end."""
        session = self.session
        if self._options.keep_transactions and (at.script is None or session in self._users_own):
            return
        # After a :begin that failed, its statements must not run one by one in autocommit.
        meant_as_one = (session.in_transaction or command == ":begin") and command not in _ENDINGS
        if session.in_transaction:
            session.rollback()
            yield Notice("The transaction was rolled back, and none of it was committed.")
        if self._stopped or self._options.dry_run:
            return
        if meant_as_one:
            self._skipped[session] += 0
            yield Notice("The statements up to its :commit or :rollback are skipped.")
        if command == ":use":
            self._astray.add(session)
            yield Notice("The statements up to the next :use are skipped, as they are not for this graph.")

    def _leave_nothing_open(self) -> Events[None]:
        for count in self._skipped.values():
            yield Notice(f"Skipped {exactly(count, 'statement')}: the failed transaction never ended.")
        for session in () if self._options.keep_transactions else self.session.database.all_sessions:
            if session.in_transaction:
                session.rollback()
                self.note(OntoshellError.exit_code)
                yield Failed(None, OntoshellError("A transaction was left open, so it was rolled back."))


def _command_name(at: ScriptPiece) -> str:
    """Empty for a statement."""
    if at.piece.kind == "statement":
        return ""
    from ontoshell.session.commands import find_command

    return find_command(at.text).name


def _as_failure(cause: BaseException) -> OntoshellError:
    if isinstance(cause, OntoshellError):
        return cause
    if isinstance(cause, KeyboardInterrupt):
        return Cancelled("Interrupted.")
    fault = OntoshellError(
        without_passwords(f"ontoshell itself failed here: {type(cause).__name__}: {cause}")
    )
    fault.__cause__ = cause
    return fault
