"""Leading the user through an import. The file is read and written as a job of the tab, so Ctrl+C cancels."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ontoshell.files.source import Source, open_source
from ontoshell.model.errors import Cancelled, OntoshellError, UsageError
from ontoshell.session.session import Session
from ontoshell.transfer.import_plan import ImportPlan, plan_import
from ontoshell.transfer.import_request import ImportRequest
from ontoshell.transfer.importing import ImportResult, run_import
from ontoshell.tui.dialogs.dialog import Choice, Option
from ontoshell.tui.dialogs.importing import ImportForm, ImportReview, TypePicker, request_of
from ontoshell.tui.dialogs.paths import typed_path
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.parts import say, worded
from ontoshell.tui.workspace.runner import Runner

T = TypeVar("T")


class ImportFlow:
    def __init__(self, session: Session, editor: Editor, runner: Runner) -> None:
        self._session, self._editor, self._runner = session, editor, runner
        self._ask = editor.app.push_screen_wait

    async def run(self) -> None:
        if obstacle := self._obstacle():
            say(self._editor, obstacle, "warning")
            return
        form: dict[str, str] = {}
        problem = ""
        while filled := await self._ask(ImportForm(self._session.graph, form, problem)):
            form = filled
            try:
                result, problem = await self._import(form), ""
            except Cancelled:
                say(self._editor, "The import was cancelled, and nothing was imported.")
                return
            except OntoshellError as error:
                problem = error.message
                continue
            if result:
                say(self._editor, " ".join([str(result), *result.notices]))
                return

    def _obstacle(self) -> str:
        if self._session.options.read_only:
            return "An import is a write, and the session is read-only."
        if self._session.in_transaction:
            return "An import is a transaction of its own. Commit or roll back first."
        return "This tab is still running." if self._runner.activity else ""

    async def _import(self, form: dict[str, str]) -> ImportResult | None:
        """None if the user went back."""
        request, encoding = request_of(form)
        path = typed_path(form["file"])
        with ExitStack() as stack:
            if path.exists() and not path.is_file():  # A pipe or a device may never end.
                raise UsageError(f"Cannot read {path}: it is not a file.")
            plan = await self._reviewed(stack.enter_context(open_source(str(path), encoding)), request)
            if plan is None or not await self._agreed(plan):
                return None
            return await self._job(partial(run_import, self._session, plan, self._progress))

    async def _reviewed(self, source: Source, request: ImportRequest) -> ImportPlan | None:
        async def planned(types: dict[str, str]) -> ImportPlan:
            changed = replace(request, types={**request.types, **types})
            return await self._job(partial(plan_import, self._session, source, changed, self._progress))

        plan = await planned(types := {})
        while True:
            if plan.questions:
                for question in plan.questions:
                    meanings = enumerate(question.meanings.items(), 1)
                    options = [
                        Option(str(at), worded(f"{text} ({name})").plain, name)
                        for at, (name, text) in meanings
                    ]
                    if not (
                        name := await self._ask(Choice("Import", worded(str(question)), "Go back", options))
                    ):
                        return None
                    types[question.column] = name
            elif (chosen := await self._ask(ImportReview(plan))) is None:
                return None
            elif chosen == ImportReview.GO:
                return plan
            elif name := await self._ask(TypePicker(column := list(plan.columns)[chosen])):
                types[column] = name
            else:
                continue
            plan = await planned(types)

    async def _agreed(self, plan: ImportPlan) -> bool:
        if not (name := self._session.database.protected_name):
            return True
        effect = await self._job(partial(run_import, self._session, plan, self._progress, dry_run=True))
        text = worded(f"The connection {name} is protected. {effect}")
        return bool(await self._ask(Choice("Import", text, "Go back", [Option("y", "Import", True)])))

    async def _job(self, work: Callable[[], T]) -> T:
        if obstacle := self._obstacle():
            raise OntoshellError(obstacle)
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._runner.look_up(work, outcome.set_result, outcome.set_exception)
        return await outcome

    def _progress(self, text: str, share: float | None) -> None:
        if activity := self._runner.activity:
            activity.begin_step(text.split()[0].lower())
            if share is not None:
                activity.note_progress(round(share * 100), 100)
