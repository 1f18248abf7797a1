"""Reading clauses and expressions as SQL."""

from ontoshell.engines.builtin.compiler.context import Context
from ontoshell.engines.builtin.compiler.lookahead import Lookahead
from ontoshell.engines.builtin.compiler.rows import Output, Rows, Slot
from ontoshell.engines.builtin.compiler.terms import Entity, EntityList, PathTerm, Term, as_entity, as_value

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
