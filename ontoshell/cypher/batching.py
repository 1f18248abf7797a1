"""Which statements run in steps, which calls run in batches, and which of those may commit each batch."""

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write, loads_json
from ontoshell.cypher.semantics import inlined


def handles_errors(clause: s.Node) -> bool:
    """Whether it goes on after a batch has failed."""
    batching = clause.batching if isinstance(clause, s.CallSubquery) else None
    return batching is not None and batching.on_error in ("CONTINUE", "BREAK")


def takes_steps(statement: s.Statement) -> bool:
    """Whether it is more than a read that one SQL statement can answer."""
    if not isinstance(statement, s.Query) or is_write(statement):
        return True
    parts = s.walk(statement, lambda part: not isinstance(part, s.Expression))
    return any(isinstance(part, s.LoadCsv) or loads_json(part) or handles_errors(part) for part in parts)


def committing_calls(statement: s.Statement, *, always: bool) -> list[s.CallSubquery]:
    """`always` takes those too that stop at an error. A commit must split no other write in two."""
    query = inlined(statement)
    if not isinstance(query, s.Query) or len(query.parts) > 1:
        return []
    found = []
    for clause in filter(is_write, query.parts[0].clauses):
        if not (
            isinstance(clause, s.CallSubquery) and clause.batching and (always or handles_errors(clause))
        ):
            break
        found.append(clause)
    return found
