"""The Cypher of each procedure that writes, by its name in lower case. Its signature is the vocabulary's.

A body's parameters are the procedure's arguments, and it ends with a RETURN of its outputs, if it has any. It
runs among the caller's rows, so outside CALL { } each WITH has a `*`, and none sorts, cuts or aggregates.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ontoshell.cypher import syntax as s

# A function chooses the text by the arguments as they are written.
Body: TypeAlias = str | Callable[[Mapping[str, s.Expression]], str]

BODIES: dict[str, Body] = {
    "apoc.create.node": "CREATE (node:$($labels)) SET node = $props RETURN node",
}
