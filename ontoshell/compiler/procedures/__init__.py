"""The procedures that only read, each as a SQL query. Their signatures are the vocabulary's."""

from collections.abc import Mapping
from functools import cache

from ontoshell.compiler.procedures.calls import Procedure as Procedure
from ontoshell.cypher.vocabulary import vocabulary


@cache
def standard_procedures() -> Mapping[str, Procedure]:
    """By name, in lower case."""
    from ontoshell.compiler.procedures import catalogue, schema, search, subgraphs  # Few statements call any.

    bodies = {**schema.BODIES, **search.BODIES, **subgraphs.BODIES, **catalogue.BODIES}
    return {name: Procedure(vocabulary().procedures[name], body) for name, body in bodies.items()}
