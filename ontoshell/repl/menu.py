"""The completion menu: when it opens, and what the commands' arguments can be."""

from collections.abc import Mapping
from typing import get_args

from prompt_toolkit.completion import Completion
from prompt_toolkit.document import Document

from ontoshell.cypher.completion import complete
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.languages import Language
from ontoshell.output import FORMATS
from ontoshell.output.text import clipped, visible
from ontoshell.repl.live import Live
from ontoshell.session.session import Session
from ontoshell.typeql import completion as typeql

_LONGEST_COMPLETED = 200_000


def menu(document: Document, session: Session, live: Live, *, asked: bool) -> list[Completion]:
    text, cursor = document.text, document.cursor_position
    if cursor > _LONGEST_COMPLETED:
        return []
    commands, arguments = _commands(session, live) if ":" in text else ({}, {})
    found = typeql.complete(text, cursor, live.schema) if session.language is Language.TYPEQL else None
    found = found or complete(
        text, cursor, live.schema, session.parameters, commands, arguments, session.dialect
    )
    typed = text[found.span.start : cursor]
    # An open menu takes the arrow keys, so it opens unasked only where there is a choice to make.
    is_whole = any(item.text.lower() == typed.lower() for item in found.items)
    if not asked and (is_whole or not (typed or text.endswith((":", "."), 0, cursor))):
        return []
    return [
        Completion(item.text, -len(typed), visible(item.text), clipped(visible(item.detail or item.kind), 60))
        for item in found.items
    ]


def _commands(session: Session, live: Live) -> tuple[Mapping[str, str], dict[str, list[str]]]:
    """Their help and their arguments. Loading them would delay the first keystroke."""
    from ontoshell.config.queries import named_queries
    from ontoshell.model.records import AuditOrder
    from ontoshell.session.commands import command_help
    from ontoshell.tuning.rules.codes import FINDING_CODES

    words = vocabulary(session.capabilities.dialect)
    functions = [
        each.name
        for kind in (words.functions, words.procedures, words.sql_functions)
        for each in kind.values()
    ]
    return command_help(), {
        ":use": live.graphs,
        ":format": list(FORMATS),
        ":language": list(Language),
        ":timing": ["on", "off"],
        ":graphs": ["create", "drop"],
        ":sessions": [*(each.name for each in session.database.all_sessions), "new", "close"],
        ":connect": [f"@{name}" for name in session.database.settings.connections],
        ":run": list(named_queries()),
        ":audit": list(get_args(AuditOrder)),
        ":queries": ["save"],
        ":describe": [info.name for info in live.schema.labels] + [info.name for info in live.schema.types],
        ":analyze": [info.name for info in live.schema.labels] + [info.name for info in live.schema.types],
        ":help": [*command_help(), *words.keywords, *functions, *FINDING_CODES],
        **{
            name: []
            for name in (":param", ":source", ":saveplan", ":set", ":reset", ":versions", ":asof", ":similar")
        },
    }
