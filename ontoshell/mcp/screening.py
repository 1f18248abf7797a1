"""What an agent may send: one statement that we can read whole, and that reaches nothing but the graph.

Everything here is a list of what is allowed, so that what the language gains is refused until it is added.
"""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.batching import handles_errors
from ontoshell.cypher.parser import parse
from ontoshell.cypher.scripts import split
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import blank_prefix, comments
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.tuning.rules.waivers import waived_codes

_STATEMENTS = (s.Query, s.Show, s.CreateIndex, s.DropIndex, s.CreateConstraint, s.DropConstraint)
_CLAUSES = (
    *(s.Match, s.Unwind, s.With, s.Return, s.Finish, s.CallSubquery, s.CallProcedure),
    *(s.Create, s.Merge, s.Set, s.Remove, s.Delete, s.Foreach),
)
# How the names start of the procedures that read no file or address, and take no statement as text.
_PROCEDURES = (
    *("db.labels", "db.relationshiptypes", "db.propertykeys", "db.indexes", "db.constraints"),
    *(
        "db.awaitindex",
        "db.schema.",
        "db.index.",
        "db.create.",
        "apoc.schema.nodes",
        "apoc.schema.properties.",
    ),
    *("apoc.meta.", "apoc.path.", "apoc.neighbors.", "apoc.create.", "apoc.merge.", "apoc.refactor."),
)
_EXTENSION_FUNCTIONS = frozenset({"vector.similarity", "vector.distance", "vector.l2"})


def screened(text: str) -> str:
    """The text to judge, with blanks for its comments, whose ends an extension may see elsewhere.

    Raises `StatementError`, before any of the text has reached the database.
    """
    pieces = split(text)
    if command := next((piece for piece in pieces if piece.kind == "command"), None):
        raise Unsupported("Colon commands are refused here. Send one Cypher statement.", command.span)
    if len(pieces) != 1:
        raise StatementError("Send exactly one statement.", pieces[1].span if pieces else None)
    if prefix := blank_prefix(text)[0]:
        raise Unsupported(f"Leave out {prefix}, and use the estimate tool.")
    if waived_codes(text):
        raise Unsupported("A waiver comment is refused here. Leave it out, and narrow the statement.")
    text = _without_comments(text)
    tree = parse(text)  # An extension may read more than we do, but that could not be screened.
    for node in s.walk(tree):
        _require_allowed(tree, node)
    return text


def _without_comments(text: str) -> str:
    characters = list(text)
    for span, comment in comments(text):
        characters[span.start : span.end] = ["\n" if each == "\n" else " " for each in comment]
    return "".join(characters)


def _require_allowed(tree: s.Statement, node: s.Node) -> None:
    match node:
        case s.Root() | s.Clause() if not isinstance(node, (*_STATEMENTS, *_CLAUSES)):
            what = "LOAD CSV" if isinstance(node, s.LoadCsv) else "This clause"
            raise Unsupported(f"{what} is refused here. Pass any rows as a parameter.", node.span)
        case s.CallSubquery() if handles_errors(node):
            raise Unsupported("ON ERROR is refused here, as a write must be all or nothing.", node.span)
        case s.FunctionCall(name) if name not in vocabulary().functions and name not in _EXTENSION_FUNCTIONS:
            raise _unknown(tree, node, name)
        case s.CallProcedure(name) if name.lower() not in vocabulary().procedures:
            raise _unknown(tree, node, name)
        case s.CallProcedure(name) if not name.lower().startswith(_PROCEDURES):
            raise Unsupported(
                f"{name} is refused here. Write the clauses themselves, and pass any rows as a parameter.",
                node.span,
            )


def _unknown(tree: s.Statement, call: s.Node, name: str) -> StatementError:
    """An extension would pass it on to SQL. The resolver's own error has the nearest name."""
    errors = (each for each in resolve(tree).errors if each.span and each.span.start >= call.span.start)
    error = next((each for each in errors if name.lower() in each.message.lower()), None)
    error = error or Unsupported(f"{name} can't be called here.", call.span)
    error.message += " Only Cypher's own functions and procedures are allowed here, and none of SQL's."
    return error
