"""The names and values that a tab knows of its database, and completes with."""

from collections.abc import Callable, Sequence
from typing import get_args

from ontoshell.config.queries import named_queries
from ontoshell.cypher.completion import Completions, complete
from ontoshell.cypher.value_completion import wanted_value
from ontoshell.model.languages import Language
from ontoshell.model.records import AuditOrder
from ontoshell.model.schema import Schema
from ontoshell.session.commands import command_help
from ontoshell.session.session import Session
from ontoshell.tui.workspace.common_values import CommonValues
from ontoshell.typeql import completion as typeql


class KnownNames:
    def __init__(self, session: Session, values_arrived: Callable[[], object]) -> None:
        self.schema: Schema | None = None
        self.graphs: Sequence[str] = ()
        self._session = session
        self._queries: Sequence[str] = ()
        self._values = CommonValues(session, values_arrived)

    def read(self) -> Schema:
        """It blocks. The caller sets `schema` as it shows it, so that a stale reply never replaces it."""
        self._queries = list(named_queries())
        self.graphs = self._session.graphs()
        return self._session.schema()

    def complete(self, text: str, offset: int) -> Completions:
        schema = self.schema or Schema()
        if self._session.language is Language.TYPEQL and (words := typeql.complete(text, offset, schema)):
            return words
        arguments = {
            ":use": self.graphs,
            ":connect": [f"@{name}" for name in self._session.database.settings.connections],
            ":audit": get_args(AuditOrder),
            **dict.fromkeys((":versions", ":asof", ":similar"), ()),
            ":run": self._queries,
            ":describe": [each.name for each in schema.labels] + [each.name for each in schema.types],
        }
        found = complete(
            text,
            offset,
            self.schema,
            tuple(self._session.parameters),
            command_help(),
            arguments,
            self._session.dialect,
        )
        wanted = self.schema and wanted_value(text, offset)
        if not wanted or not (
            values := self._values.matching(wanted, text[wanted.typed.start : offset], schema)
        ):
            return found
        others = found.items if found.span == wanted.typed else ()
        # A word may be the start of a variable, and a variable comes first.
        return Completions(
            wanted.typed, (*others, *values) if wanted.typed.start < offset else (*values, *others)
        )
