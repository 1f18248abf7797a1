"""The import's dialogs: a form that says what to import, and the columns as they were read."""

import shlex
from argparse import ArgumentParser
from collections.abc import Mapping
from typing import ClassVar, NoReturn

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, OptionList

from ontoshell.model.errors import UsageError
from ontoshell.transfer.import_options import add_import_options
from ontoshell.transfer.import_plan import ImportPlan
from ontoshell.transfer.import_report import plan_lines
from ontoshell.transfer.import_request import TYPE_NAMES, ImportRequest, read_request
from ontoshell.transfer.progress import counted
from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.dialogs.paths import PathSuggester
from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.parts import Words, lines, worded

# The middle five are named after the command line's options.
_FIELDS = {
    "file": "CSV, JSON or JSON Lines; Tab completes the name",
    "label": "for nodes, such as Person",
    "key": "a column to merge on",
    "type": "for relationships, such as KNOWS",
    "from": "LABEL.KEY=COLUMN",
    "to": "LABEL.KEY=COLUMN",
    "options": "those of `ontoshell import`, such as --null NULL",
}


class _OptionParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}.")


def request_of(form: Mapping[str, str]) -> tuple[ImportRequest, str | None]:
    """With the file's encoding."""
    parser = _OptionParser(add_help=False, allow_abbrev=False)
    add_import_options(parser)
    try:
        words = shlex.split(form["options"])
    except ValueError as error:
        raise UsageError(f"The options can't be read: {str(error).lower()}.") from None
    if not form["file"]:
        raise UsageError("Name a file.")
    if bool(form["label"]) == bool(form["type"]):
        raise UsageError("Fill in Label for nodes, or else Type, From and To for relationships.")
    named = [f"--{name}={form[name]}" for name in list(_FIELDS)[1:-1] if form[name]]
    options = parser.parse_args([*named, *words])
    return read_request(options), options.encoding


class ImportForm(Dialog[dict[str, str]]):
    AUTO_FOCUS = "Input"
    FOOT = "↑ ↓ moves · Enter reads the file · Esc goes back"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("tab", "complete", show=False),
    ]

    def __init__(self, graph: str, form: Mapping[str, str], problem: str) -> None:
        super().__init__("Import", f"into {graph}")
        self._inputs = {
            name: Input(form.get(name, ""), hint, select_on_focus=False) for name, hint in _FIELDS.items()
        }
        self._inputs["file"].suggester = PathSuggester()
        self.problem = Words(worded(problem, "error"))

    def body(self) -> ComposeResult:
        for name, box in self._inputs.items():
            yield Horizontal(Words(worded(name.capitalize(), "muted")), box, classes=f"field {name}")
        yield self.problem

    def action_step(self, direction: int) -> None:
        boxes = list(self._inputs.values())
        at = next((at for at, box in enumerate(boxes) if box is self.focused), 0)
        self.set_focus(boxes[(at + direction) % len(boxes)])

    async def action_complete(self) -> None:
        box = self.focused
        if isinstance(box, Input) and box.suggester and box.value:
            whole = await box.suggester.get_suggestion(box.value)
            if whole and whole != box.value:
                box.value, box.cursor_position = whole, len(whole)
                return
        self.action_step(1)

    def on_input_submitted(self) -> None:
        self.answer({name: box.value.strip() for name, box in self._inputs.items()})


class ImportReview(Dialog[int]):
    """Answers with a column's position, to change its type, or with `GO`."""

    GO = -1
    AUTO_FOCUS = "OptionList"
    FOOT = "Enter on a column changes its type · Esc goes back"

    def __init__(self, plan: ImportPlan) -> None:
        super().__init__("Import", plan.table.source.name, classes="tall")
        self._plan = plan

    def body(self) -> ComposeResult:
        plan, request = self._plan, self._plan.request
        heading, *columns = plan_lines(plan)
        what = f":{request.type} relationships" if request.type else f":{':'.join(request.labels)} nodes"
        go = Text(f"▶ Import {counted(plan.rows, 'row')} as ", "key") + worded(what, "key")
        problems = [worded(each, "error") for each in plan.objections]
        notices = [worded(each, "warning") for each in plan.notices]
        yield Words(lines(*problems, *notices, worded(heading, "muted")))
        options = OptionList(*map(Text, columns), None, go)
        options.highlighted = len(columns)
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(event.option_index if event.option_index < len(self._plan.columns) else self.GO)


class TypePicker(Picker):
    FOOT = "Enter chooses · Esc goes back"

    def __init__(self, column: str) -> None:
        super().__init__("Type", {name: name for name in TYPE_NAMES}, note=column)

    def line(self, entry: str) -> Text:
        return Text(entry)
