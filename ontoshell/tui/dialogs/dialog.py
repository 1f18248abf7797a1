"""The frame that all dialogs share, and the two plain ones: a choice and a line of text."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Input, OptionList

from ontoshell.model.errors import OntoshellError
from ontoshell.model.frozen import frozen
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import Pane, Words, worded

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Esc always leaves, with None. Subclasses give the `body`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", show=False),
        Binding("ctrl+c", "interrupt", show=False),
    ]
    FOOT = "Esc closes"

    def __init__(self, title: str, note: str = "", *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._frame = Pane(classes="frame")
        self._frame.entitle(title, note, self.FOOT)
        self._release_keys = hold_keys()

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.body()

    def body(self) -> ComposeResult:
        yield from ()

    def on_descendant_focus(self) -> None:
        self._release_keys()

    def answer(self, result: T | None) -> None:
        if self.is_active:  # A second key can arrive before the dialog has gone.
            release_keys = hold_keys()  # until whoever asked has acted on it
            self.dismiss(result)
            self.app.call_after_refresh(release_keys)

    def action_leave(self) -> None:
        self.answer(None)

    def action_interrupt(self) -> None:
        if self.get_selected_text():
            self.action_copy_text()
        else:
            self.answer(None)


@frozen
class Option(Generic[T]):
    key: str
    label: str
    value: T


class Choice(Dialog[T]):
    """The default is to go back. A letter only moves to its option, so text typed ahead agrees to nothing."""

    AUTO_FOCUS = "OptionList"
    FOOT = "↑ ↓ or a letter, then Enter · Esc goes back"

    def __init__(
        self, title: str, text: Text, back: str, options: Sequence[Option[T]], *, classes: str = "warning"
    ) -> None:
        super().__init__(title, classes=classes)
        self.text = text
        self.options: list[Option[T | None]] = [Option("b", back, None)]
        self.options += [Option(option.key, option.label, option.value) for option in options]

    def body(self) -> ComposeResult:
        yield VerticalScroll(Words(self.text), classes="reading")
        yield OptionList(*(Text.assemble((f" {o.key} ", "key"), f" {o.label}") for o in self.options))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(self.options[event.option_index].value)

    def on_key(self, event: events.Key) -> None:
        if event.is_printable:
            letters = [option.key for option in self.options]
            self.query_one(OptionList).highlighted = letters.index(event.key) if event.key in letters else 0


class Prompt(Dialog[str]):
    """Stays open, showing the message, for as long as `accept` raises."""

    AUTO_FOCUS = "Input"
    FOOT = "Enter accepts · Esc goes back"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", show=False)]

    def __init__(
        self,
        title: str,
        about: str,
        value: str = "",
        *,
        accept: Callable[[str], Awaitable[object]] | None = None,
        suggester: Suggester | None = None,
        problem: str = "",
        password: bool = False,
    ) -> None:
        super().__init__(title)
        self._about = Words(worded(about, "muted"))
        self._input = Input(value, password=password, suggester=suggester)
        self._accept = accept
        self.problem = Words(worded(problem, "error"))

    def body(self) -> ComposeResult:
        yield from (self._about, self._input, self.problem)

    async def action_complete(self) -> None:
        box = self._input
        if box.suggester and (whole := await box.suggester.get_suggestion(box.value)):
            box.value, box.cursor_position = whole, len(whole)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.run_worker(self._submit(event.value), exclusive=True)

    async def _submit(self, value: str) -> None:
        try:
            if self._accept:
                await self._accept(value)
        except OntoshellError as error:
            self.problem.show(worded(error.message, "error"))
        else:
            self.answer(value)
