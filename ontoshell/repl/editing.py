"""Our highlighting, completion, history and themes in the shapes that prompt_toolkit takes."""

from collections.abc import Callable, Hashable, Iterator

from prompt_toolkit import history
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from ontoshell.config.history import History
from ontoshell.config.themes import Theme
from ontoshell.cypher.completion import complete
from ontoshell.cypher.highlighting import highlight_line
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.findings import Span
from ontoshell.output import FORMATS
from ontoshell.output.text import clipped, visible
from ontoshell.repl.live import Live
from ontoshell.session.commands import command_help
from ontoshell.session.session import Session
from ontoshell.tuning.codes import FINDING_CODES

_LONGEST_HIGHLIGHTED = 200_000
_OPENS_THE_MENU = (":", ".")


def style_of(theme: Theme) -> Style:
    styles = theme.prompt_toolkit_styles()
    panel = f"noreverse {styles['toolbar']}"
    return Style.from_dict(
        styles
        | {
            "variable": "",  # The terminal's own colour, since its background isn't ours to choose.
            "fault": f"underline {styles['error']}",
            "bottom-toolbar": panel,
            "completion-menu": panel,
            "completion-menu.meta.completion": f"{panel} {styles['muted']}",
            "completion-menu.completion.current": f"noreverse {styles['selection']}",
            "completion-menu.meta.completion.current": styles["selection"],
        }
    )


class Highlighter(Lexer):
    """It also underlines what the live check found wrong."""

    def __init__(self, live: Live) -> None:
        self._live = live

    def invalidation_hash(self) -> Hashable:
        return self._fault()

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines, fault = document.lines, self._fault()
        if len(document.text) > _LONGEST_HIGHLIGHTED:
            return lambda number: [("", lines[number])]
        states = [""]

        def fragments(number: int) -> StyleAndTextTuples:
            while len(states) <= number:
                states.append(highlight_line(lines[len(states) - 1], states[-1])[1])
            line, offset = lines[number], document.translate_row_col_to_index(number, 0)
            styled: StyleAndTextTuples = []
            done = 0
            for start, end, style in highlight_line(line, states[number])[0]:
                is_faulty = fault.start < offset + end and offset + start < fault.end
                styled += [
                    ("", line[done:start]),
                    (f"class:{'fault' if is_faulty else style}", line[start:end]),
                ]
                done = end
            return [*styled, ("", line[done:])]

        return fragments

    def _fault(self) -> Span:
        status = self._live.status
        error = status.error
        if status.piece is None or error is None or error.span is None or status.unfinished:
            return Span(0, 0)
        return Span(*(status.piece.offset + end for end in error.span))


class CypherCompleter(Completer):
    def __init__(self, live: Live, session: Callable[[], Session]) -> None:
        self._live = live
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text, cursor = document.text, document.cursor_position
        session = self._session()
        found = complete(
            text, cursor, self._live.schema, session.parameters, command_help(), self._arguments()
        )
        typed = text[found.span.start : cursor]
        if not complete_event.completion_requested:
            # An open menu takes the arrow keys, so it opens unasked only where there is a choice to make.
            is_whole = any(item.text.lower() == typed.lower() for item in found.items)
            if is_whole or not (typed or text.endswith(_OPENS_THE_MENU, 0, cursor)):
                return
        for item in found.items:
            detail = clipped(visible(item.detail or item.kind), 60)
            yield Completion(item.text, -len(typed), visible(item.text), detail)

    def _arguments(self) -> dict[str, list[str]]:
        schema = self._live.schema
        functions = [signature.name for signature in vocabulary().functions.values()]
        return {
            ":use": self._live.graphs,
            ":format": list(FORMATS),
            ":timing": ["on", "off"],
            ":graphs": ["create", "drop"],
            ":sessions": [*(session.name for session in self._session().database.sessions), "new", "close"],
            ":analyze": [info.name for info in schema.labels] + [info.name for info in schema.types],
            ":help": [*command_help(), *vocabulary().keywords, *functions, *FINDING_CODES],
            **{name: [] for name in (":param", ":source", ":saveplan", ":set", ":reset")},
        }


class SharedHistory(history.History):
    """The workbench's history is the REPL's too."""

    def __init__(self, stored: History) -> None:
        super().__init__()
        self._stored = stored

    def load_history_strings(self) -> list[str]:
        return self._stored.entries()[::-1]

    def store_string(self, string: str) -> None:
        self._stored.add(string)
