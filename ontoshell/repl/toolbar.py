"""The two lines below the prompt: the verdict with its figures, then the most useful thing to know."""

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples

from ontoshell.model.errors import StatementError
from ontoshell.model.languages import Language
from ontoshell.output.reports import estimate_text
from ontoshell.output.text import clipped, visible, width
from ontoshell.repl.live import Status
from ontoshell.session.session import Session

_Line = list[tuple[str, str]]  # roles of the theme, and texts

_KEYS = "{} and Enter runs   Tab completes   F1 keys   :help commands   Ctrl-D leaves"


def toolbar(
    session: Session, status: Status, document: Document, mode: str, columns: int
) -> StyleAndTextTuples:
    notes = [
        mode,
        session.engine_title,
        "unaudited" * session.unaudited,
        "read-only" * session.options.read_only,
    ]
    right = f"  {' · '.join(filter(None, notes))} "
    return [
        *_fitted(_verdict(session, status), columns - width(right)),
        ("class:muted", right + "\n"),
        *_fitted([("", " "), *_detail(status, document, session)], columns),
    ]


def _fitted(line: _Line, cells: int) -> StyleAndTextTuples:
    fitted: StyleAndTextTuples = []
    for role, text in line:
        shown = clipped(visible(text), cells) if cells > 0 else ""
        fitted.append((f"class:{role}" if role else "", shown))
        cells -= width(shown)
    return [*fitted, ("", " " * cells)]


def _verdict(session: Session, status: Status) -> _Line:
    if status.error:
        return [("muted", " … unfinished")] if status.unfinished else [("error", " ✗ invalid")]
    assessment = status.assessment
    check = assessment.check if assessment else status.check
    if check is None:
        return []
    badge = ("write", " write ") if check.write else ("read", " read ")
    if assessment is None:
        return [badge, ("success", " ✓ valid")]
    held = session.guard.holding(assessment)
    verdict = ("warning", " ! would be held back") if held else ("success", " ✓ would run")
    return [badge, verdict, ("", f"  {estimate_text(assessment)}")]


def _detail(status: Status, document: Document, session: Session) -> _Line:
    """Each case imports what it needs, so that the first prompt comes quickly."""
    keys = _KEYS.format(session.language.terminator.strip())
    if status.piece is None:
        return [("muted", keys)]
    if status.piece.kind == "command":
        from ontoshell.session.commands import find_command

        try:
            command = find_command(status.piece.text)
        except StatementError:
            return [("muted", ":help lists the commands")]
        return [("command", command.usage), ("", f"  {command.help}")]
    from ontoshell.cypher.completion import signature_at

    is_cypher = session.language is Language.CYPHER
    signature = signature_at(document.text, document.cursor_position, session.dialect) if is_cypher else None
    if signature and (status.unfinished or not (status.error or status.findings)):
        return [("function", signature.text), ("", f"  {signature.help}")]
    if status.error:
        offer = f"F2 {status.error.fix.title}  " if status.error.fix else ""
        return [("accent", offer), ("muted" if status.unfinished else "error", status.error.message)]
    if status.trouble:
        return [("warning", status.trouble)]
    if not status.findings:
        return [("muted", keys)]
    first, *others = status.findings
    fix = status.fixable.fix if status.fixable else None
    return [
        ("accent", f"F2 {fix.title}  " if fix else ""),
        (first.severity.value, f"{first.code}{f' (+{len(others)})' if others else ''} "),
        ("", first.message),
    ]
