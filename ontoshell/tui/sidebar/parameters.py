"""The parameters pane: the statement's `$names` with the missing ones marked, then the others."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.binding import BindingType
from textual.message import Message
from textual.widgets import OptionList

from ontoshell.cypher import text as cypher
from ontoshell.output.text import visible
from ontoshell.output.values import literal
from ontoshell.session.session import Session
from ontoshell.tui import keys
from ontoshell.tui.background import in_thread
from ontoshell.tui.dialogs.dialog import Prompt
from ontoshell.tui.editor.highlighting import cypher_text

_LONGEST_SHOWN = 80
_EXAMPLES = "Any Cypher expression: 'Ada', 42, [1, 2] or date('2030-01-31')."


class ParameterList(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = keys.PARAMETERS.bindings

    class Changed(Message):
        pass

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.lines: list[Text] = []
        self._session = session
        self._used: Sequence[str] = ()
        self._names: list[str] = []

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._list())
        self.show(())

    def show(self, used: Sequence[str]) -> None:
        self._used = used
        self._names = list(dict.fromkeys([*used, *self._session.parameters]))
        wanted = [self._line(name) for name in self._names] or [Text.assemble(("none in use", "muted"))]
        if wanted != self.lines:
            self.lines = wanted
            self._list()

    async def ask_for(self, name: str) -> bool:
        """Whether the user gave a value."""
        values = self._session.parameters

        async def accept(expression: str) -> None:
            values[name] = await in_thread(lambda: self._session.evaluate(expression))

        current = cypher.literal(values[name]) if name in values else ""
        return await self._ask(Prompt(f"${name}", _EXAMPLES, current, accept=accept))

    def on_focus(self) -> None:
        missing = (n for n, name in enumerate(self._names) if name not in self._session.parameters)
        self.highlighted = next(missing, self.highlighted or 0)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.action_edit()

    @work
    async def action_edit(self) -> None:
        if self._names:
            await self.ask_for(self._names[self.highlighted or 0])
        else:
            self.action_add()

    @work
    async def action_add(self) -> None:
        async def accept(assignment: str) -> None:
            await in_thread(lambda: self._session.assign(assignment))

        await self._ask(Prompt("New parameter", "Write name => value.", accept=accept))

    def action_unset(self) -> None:
        if self._names:
            self._session.parameters.pop(self._names[self.highlighted or 0], None)
            self._changed()

    async def _ask(self, prompt: Prompt) -> bool:
        answered = await self.app.push_screen_wait(prompt) is not None
        self._changed()
        return answered

    def _changed(self) -> None:
        self.show(self._used)
        self.post_message(self.Changed())

    def _list(self) -> None:
        kept = self.highlighted
        self.set_options(self.lines)
        self.highlighted = kept

    def _line(self, name: str) -> Text:
        title = (f"${visible(name)} ", "parameter" if name in self._used else "muted")
        if name not in self._session.parameters:
            return Text.assemble(title, ("▲ missing", "warning"))
        return Text.assemble(title, cypher_text(literal(self._session.parameters[name])[:_LONGEST_SHOWN]))
