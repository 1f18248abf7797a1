"""When to offer exact mode for a statement that an extension refuses or would misread."""

import re
from functools import lru_cache

from ontoshell.cypher import semantics
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import blank_prefix
from ontoshell.engines.protocol import Capabilities
from ontoshell.model.errors import CypherSyntaxError, StatementError, Unsupported
from ontoshell.model.languages import Language
from ontoshell.session.guard import Verdict, yields_to_force
from ontoshell.session.session import Session
from ontoshell.tuning.rewrites import tree_of

ADVICE = "Exact mode runs it as written: use --exact, or :exact on."

# The SQLSTATEs of SQL that the extension got wrong, or of its own refusals. 42501 is for missing rights.
_REFUSALS = re.compile(r"0A000|22P02|XX000|42(?!501)...")


def caveat(session: Session) -> str:
    return (
        f"An application that sends this text to {session.engine_name} still gets the extension's own "
        "behaviour."
    )


def suits(session: Session, text: str) -> bool:
    """Whether exact mode is off, and could run the statement as far as its text tells."""
    is_off = session.has_exact_mode and not session.exact and session.language is Language.CYPHER
    return is_off and _could_run(text, session.capabilities)


@lru_cache(maxsize=4)  # The key bar asks at each redraw.
def _could_run(text: str, capabilities: Capabilities) -> bool:
    _, body = blank_prefix(text)
    tree = tree_of(body)
    if "\0" in text or isinstance(tree, s.CreateIndex | s.CreateConstraint):
        return False  # What stops these is PostgreSQL's strings, or a property that has no type yet.
    return tree is not None and semantics.check(body).ok and _fits_data_model(capabilities, tree)


def mends_error(session: Session, text: str, error: StatementError) -> bool:
    is_refusal = isinstance(error, Unsupported | CypherSyntaxError) or bool(_REFUSALS.fullmatch(error.kind))
    if error.kind == "DeleteConnectedNode" and (tree := tree_of(text)):
        # An extension may test this before it has deleted the relationships that are named too.
        is_refusal = sum(len(each.targets) for each in s.walk(tree) if isinstance(each, s.Delete)) > 1
    return is_refusal and suits(session, text)


def mends_hold(session: Session, verdict: Verdict) -> bool:
    return not all(map(yields_to_force, verdict.holding)) and suits(session, verdict.body)


def _fits_data_model(capabilities: Capabilities, tree: s.Statement) -> bool:
    parts = list(s.walk(tree))
    if not capabilities.several_labels and any(isinstance(p, s.SetLabels | s.RemoveLabels) for p in parts):
        return False
    if capabilities.unlabelled_nodes:
        return True
    resolved = semantics.resolve(tree)
    made = (
        node for part in parts if isinstance(part, s.Create) for each in part.patterns for node in each.nodes
    )
    return not any(
        not node.labels
        and (
            node.variable is None or getattr(resolved.binding_of(node.variable), "declared_by", None) is node
        )
        for node in made
    )
