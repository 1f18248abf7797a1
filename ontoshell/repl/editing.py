"""Our highlighting, completion, history and themes in the shapes that prompt_toolkit takes.

What an empty prompt doesn't need is imported at first use, so that the first prompt comes quickly.
"""

from collections.abc import Callable, Iterable

from prompt_toolkit import history
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from ontoshell.config.history import History
from ontoshell.config.secrets import starred
from ontoshell.config.themes import Theme
from ontoshell.repl.live import Live
from ontoshell.session.session import Session

_LONGEST_HIGHLIGHTED = 200_000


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
    def __init__(self, session: Callable[[], Session]) -> None:
        self._session = session

    def invalidation_hash(self) -> str:
        return self._session().language

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        lines = starred(document.text).split("\n")
        if not 0 < len(document.text) <= _LONGEST_HIGHLIGHTED:
            return lambda number: [("", lines[number])]
        from ontoshell.typeql.highlighting import highlighter

        highlight_line, states = highlighter(self._session().language), [""]

        def fragments(number: int) -> StyleAndTextTuples:
            while len(states) <= number:
                states.append(highlight_line(lines[len(states) - 1], states[-1])[1])
            line = lines[number]
            styled: StyleAndTextTuples = []
            done = 0
            for start, end, style in highlight_line(line, states[number])[0]:
                styled += [("", line[done:start]), (f"class:{style}", line[start:end])]
                done = end
            return [*styled, ("", line[done:])]

        return fragments


class FaultUnderliner(Processor):
    def __init__(self, live: Live) -> None:
        self._live = live

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        status, line = self._live.status, transformation_input
        if status.piece is None or status.error is None or status.error.span is None or status.unfinished:
            return Transformation(line.fragments)
        shift = status.piece.offset - line.document.translate_row_col_to_index(line.lineno, 0)
        faulty = range(status.error.span.start + shift, status.error.span.end + shift)
        characters = enumerate(explode_text_fragments(line.fragments))
        return Transformation([("class:fault", each[1]) if at in faulty else each for at, each in characters])


class CypherCompleter(Completer):
    def __init__(self, live: Live, session: Callable[[], Session]) -> None:
        self._live = live
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        from ontoshell.repl.menu import menu

        return menu(document, self._session(), self._live, asked=complete_event.completion_requested)


class SharedHistory(history.History):
    """The workbench's history is the REPL's too."""

    def __init__(self, stored: History) -> None:
        super().__init__()
        self._stored = stored

    def load_history_strings(self) -> list[str]:
        return self._stored.entries()[::-1]

    def store_string(self, string: str) -> None:
        """The runner stores it, with where it ran and how that ended."""
