"""A SQL tree as text, with a record of the placeholders and helper functions in it."""

from collections.abc import Callable

from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Argument, Atom, HelperName, Parameter, Part, Placeholder


@frozen
class Generated:
    text: str
    placeholders: tuple[Placeholder, ...]  # what $1, $2, … stand for
    helpers: frozenset[str]  # the names of the helper functions that it calls

    def arguments(self, parameter_text: Callable[[str], str | None]) -> list[str | None]:
        """The texts to bind, given those of the Cypher parameters by name."""

        def text(placeholder: Placeholder) -> str | None:
            if isinstance(placeholder, Parameter):
                return parameter_text(placeholder.name)
            assert isinstance(placeholder, Argument)
            return placeholder.text

        return [text(placeholder) for placeholder in self.placeholders]


def generate(sql: Part) -> Generated:
    """It keeps its own stack, since a tree may be deeper than Python's."""
    written: list[str] = []
    numbers: dict[Placeholder, int] = {}
    helpers: set[str] = set()
    pending = [iter([sql])]
    while pending:
        for part in pending[-1]:
            if isinstance(part, str):
                written.append(part)
            elif isinstance(part, Atom):
                written.append(part.text)
                if isinstance(part, HelperName):
                    helpers.add(part.name)
            elif isinstance(part, Placeholder):
                written.append(f"${numbers.setdefault(part, len(numbers) + 1)}")
            else:
                pending.append(iter(part.parts()))
                break
        else:
            pending.pop()
    return Generated("".join(written), tuple(numbers), frozenset(helpers))


def is_short(sql: Part, characters: int) -> bool:
    """Whether its text has at most about this length. The answer costs no more than writing that much."""
    pending = [sql]
    while pending and characters >= 0:
        part = pending.pop()
        if isinstance(part, str):
            characters -= len(part)
        elif not isinstance(part, Placeholder):
            pending += part.parts()
    return characters >= 0
