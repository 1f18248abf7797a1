"""What an agent may send: one statement that we can read whole, and that reaches nothing but the graph."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.scripts import split
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import blank_prefix
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.tuning.rules.waivers import waived_codes


def screen(text: str) -> None:
    """Raises `StatementError`, before any of the text has reached the database."""
    pieces = split(text)
    if command := next((piece for piece in pieces if piece.kind == "command"), None):
        raise Unsupported("Colon commands are refused here. Send one Cypher statement.", command.span)
    if len(pieces) != 1:
        raise StatementError("Send exactly one statement.", pieces[1].span if pieces else None)
    if prefix := blank_prefix(text)[0]:
        raise Unsupported(f"Leave out {prefix}, and use the estimate tool.")
    if waived_codes(text):
        raise Unsupported("A waiver comment is refused here. Leave it out, and narrow the statement.")
    tree = parse(text)  # An extension may read more than we do, but that could not be screened.
    known = vocabulary()
    for node in s.walk(tree):
        match node:
            case s.LoadCsv():
                raise Unsupported("LOAD CSV is refused here. Pass the rows as a parameter.", node.span)
            case s.FunctionCall(name) if not _is_offline(name) or name not in known.functions:
                raise _unknown(tree, node, name)
            case s.CallProcedure(name) if name.lower() not in known.procedures:
                raise _unknown(tree, node, name)


def _is_offline(function: str) -> bool:
    return not function.startswith("genai.")


def _unknown(tree: s.Statement, call: s.Node, name: str) -> StatementError:
    """An extension would pass it on to SQL. The resolver's own error has the nearest name."""
    errors = (each for each in resolve(tree).errors if each.span and each.span.start >= call.span.start)
    error = next((each for each in errors if name.lower() in each.message.lower()), None)
    error = error or Unsupported(f"{name} can't be called here.", call.span)
    error.message += " Only Cypher's own functions and procedures are allowed here, and none of SQL's."
    return error
