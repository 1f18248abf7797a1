"""Reading clauses and expressions as SQL."""

from ontoshell.compiler.context import Context
from ontoshell.compiler.lookahead import Lookahead
from ontoshell.compiler.rows import Output, Rows, Slot
from ontoshell.compiler.terms import Entity, EntityList, PathTerm, Term, as_entity, as_value

__all__ = [
    "Context",
    "Entity",
    "EntityList",
    "Lookahead",
    "Output",
    "PathTerm",
    "Rows",
    "Slot",
    "Term",
    "as_entity",
    "as_value",
]
