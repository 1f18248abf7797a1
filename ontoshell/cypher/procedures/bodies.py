"""The Cypher of each procedure that writes, by its name in lower case. Its signature is the vocabulary's.

A body's parameters are the procedure's arguments, and it ends with a RETURN of its outputs, if it has any. It
runs among the caller's rows, so outside CALL { } each WITH has a `*`, and none sorts, cuts or aggregates.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.cypher.procedures.apoc_writes import APOC_WRITES
from ontoshell.cypher.text import quote_name

# A function chooses the text by the arguments as they are written.
Body: TypeAlias = str | Callable[[Mapping[str, s.Expression]], str]


def _set_vector(element: str, ending: str = "") -> Body:
    def body(arguments: Mapping[str, s.Expression]) -> str:
        """With a key that is written out, the writer knows which property changes."""
        key = arguments["key"]
        name = key.value if isinstance(key, s.Literal) else None
        part = f".{quote_name(name)}" if isinstance(name, str) and name else "[$key]"
        return (
            f"SET (${element}){part} = ontoshell.toVector(coalesce($vector, [])){ending}"  # Null fails too.
        )

    return body


BODIES: dict[str, Body] = {
    "db.create.setnodevectorproperty": _set_vector("node"),
    "db.create.setrelationshipvectorproperty": _set_vector("relationship"),
    "db.create.setvectorproperty": _set_vector("node", " RETURN $node"),
    **APOC_WRITES,
}
