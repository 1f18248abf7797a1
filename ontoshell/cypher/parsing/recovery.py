"""Where to go on reading after a syntax error."""

from collections.abc import Collection

from ontoshell.cypher import lexer

# After these, a clause's keyword is a name, or the second word of something else.
_CONTINUED = frozenset({".", ":", "AS", "STARTS", "ENDS", "CSV", "ON", "OPTIONAL", "DETACH", "NODETACH"})


def next_clause(text: str, clause_start: int, fault: int, openers: Collection[str], closer: str) -> int:
    """Where the first clause from the fault on starts, or else where the list of clauses ends.

    An unclosed ( or [ is the commonest fault, so only braces and FOREACH hide the keywords inside them.
    """
    hiding = ("{", "(") if text[clause_start : clause_start + 7].upper() == "FOREACH" else ("{",)
    opened: list[str] = []
    previous, earliest = "", max(fault, clause_start + 1)
    for kind, word, start, _ in lexer.scan(text, clause_start):
        key = word.upper() if kind == "name" else kind
        is_hidden = any(bracket in hiding for bracket in opened)
        if kind == ";" or (kind == closer and not (is_hidden if closer == "}" else opened)):
            return start
        if kind in lexer.CLOSERS:
            opened.append(kind)
        elif kind in (")", "]", "}"):
            matching = [at for at, bracket in enumerate(opened) if lexer.CLOSERS[bracket] == kind]
            del opened[matching[-1] if matching else len(opened) :]
        elif key in openers and start >= earliest and not is_hidden and previous not in _CONTINUED:
            return start
        previous = key
    return len(text)
