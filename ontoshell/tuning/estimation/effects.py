"""What a write is expected to create, change and delete."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ontoshell.engines.sampling.reader import Element
from ontoshell.model.findings import Span
from ontoshell.tuning.figures import counted

Verb: TypeAlias = Literal["created", "merged", "changed", "deleted"]


@dataclass(slots=True)
class Effect:
    verb: Verb
    noun: str
    count: float
    span: Span  # of the first clause that has it

    @property
    def words(self) -> str:
        if self.verb == "merged":
            return f"up to {counted(self.count, self.noun)} created"
        return f"about {counted(self.count, self.noun)} {self.verb}"


class Effects:
    def __init__(self) -> None:
        self.deleted_nodes: dict[Element, float] = {}  # with the number that each stands for
        self._effects: dict[tuple[Verb, str], Effect] = {}
        self._counted: dict[tuple[Verb, object], float] = {}

    def add(self, verb: Verb, noun: str, count: float, span: Span, subject: object = None) -> None:
        """Two changes to one `subject` change its elements once."""
        if subject is not None:
            before = self._counted.get((verb, subject), 0.0)
            self._counted[verb, subject] = max(before, count)
            count = max(0.0, count - before)
        self._effects.setdefault((verb, noun), Effect(verb, noun, 0.0, span)).count += count

    def of(self, *verbs: Verb) -> list[Effect]:
        return [effect for effect in self._effects.values() if effect.verb in verbs and round(effect.count)]

    def count(self, *verbs: Verb) -> float:
        return sum(effect.count for effect in self.of(*verbs))

    def all(self) -> list[Effect]:
        return self.of("created", "merged", "changed", "deleted")
