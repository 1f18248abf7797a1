"""The live check and estimate of the statement under the cursor.

They have a lane each, so the check keeps answering while an estimate waits for a lock. Any edit or move
cancels the round in hand, so only the newest text's replies are ever shown.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from ontoshell.config.secrets import require_unmasked
from ontoshell.cypher.completion import signature_at
from ontoshell.cypher.scripts import Piece
from ontoshell.cypher.text import parameters_in
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.frozen import frozen
from ontoshell.model.languages import Language
from ontoshell.model.results import Check
from ontoshell.session.commands import Command, find_command
from ontoshell.session.session import Session
from ontoshell.tui.background import Debounced, Lane
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.editor.statements import Snapshot

_CHECK_DELAY = 0.025
_ESTIMATE_DELAY = 0.03  # after the check is shown


@frozen
class Outlook:
    """As much as is known so far about the statement or command under the cursor."""

    piece: Piece | None = None
    parameters: tuple[str, ...] = ()
    command: Command | None = None
    check: Check | None = None
    assessment: Assessment | None = None
    signature: str = ""  # of the function whose arguments the cursor is in
    trouble: str = ""  # why the check or the estimate could not be had

    @property
    def pending(self) -> bool:
        return bool(self.check and self.check.ok and not self.assessment and not self.trouble)


class Live:
    def __init__(self, editor: Editor, session: Session, show: Callable[[Outlook], None]) -> None:
        self._editor, self._session, self._show = editor, session, show
        self._checks, self._estimates = Lane("check"), Lane("estimate")
        self._round = Debounced(editor, self._look, _CHECK_DELAY)
        self._known: Outlook | None = None

    def text_changed(self) -> None:
        self._round.restart()

    def session_changed(self) -> None:
        """The same text may now have another estimate."""
        self._known = None
        self._round.restart()

    def close(self) -> None:
        self._round.cancel()
        self._checks.close()
        self._estimates.close()

    async def _look(self) -> None:
        snapshot, known = self._editor.snapshot(), self._known
        outlook = await self._checks.call(lambda: self._at_cursor(snapshot, known))
        self._publish(outlook)
        if (piece := outlook.piece) is None or not outlook.pending:
            return
        await asyncio.sleep(_ESTIMATE_DELAY)
        try:
            assessment = await self._estimates.call(lambda: self._session.assess(piece.text))
        except OntoshellError as error:
            self._publish(replace(outlook, trouble=error.message))
        else:
            self._publish(replace(outlook, check=assessment.check, assessment=assessment))

    def _at_cursor(self, snapshot: Snapshot, known: Outlook | None) -> Outlook:
        if (piece := snapshot.first()) is None:
            return Outlook()
        before = snapshot.text[piece.offset : snapshot.end]
        is_cypher = self._session.language is Language.CYPHER
        signature = signature_at(before, len(before), self._session.dialect) if is_cypher else None
        return replace(self._checked(piece, known), signature=signature.text if signature else "")

    def _checked(self, piece: Piece, known: Outlook | None) -> Outlook:
        if known and known.piece and known.piece.text == piece.text and not known.trouble:
            return replace(known, piece=piece)
        names = parameters_in(piece.text) if self._session.language is Language.CYPHER else ()
        try:
            require_unmasked(piece.text)
            if piece.kind == "command":
                return Outlook(piece, names, command=find_command(piece.text))
            return Outlook(piece, names, check=self._session.check(piece.text))
        except StatementError as error:
            return Outlook(piece, names, check=Check(error=error))
        except OntoshellError as error:
            return Outlook(piece, names, trouble=error.message)

    def _publish(self, outlook: Outlook) -> None:
        self._known = outlook
        self._show(outlook)
