"""The social suite's seeded graph: people with hubs among them, their posts, tags, cities and documents."""

import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

_SEED = 17
_SYLLABLES = ["an", "be", "chi", "da", "el", "fo", "gu", "ha", "is", "jo", "ka", "lu", "mi", "no", "or", "pe"]
_LANGUAGES = ["en", "en", "en", "es", "zh", "de", "ko", "pt"]
EMBEDDING_LENGTH = 1536

Row = tuple[Any, ...]

# Each label's properties with their SQL types. The first, `id`, is unique and is the row's position.
LABELS = {
    "Person": {
        "id": "bigint",
        "name": "text",
        "email": "text",
        "age": "bigint",
        "country": "text",
        "score": "float8",
        "active": "boolean",
    },
    "Post": {"id": "bigint", "created": "bigint", "length": "bigint", "language": "text", "content": "text"},
    "Tag": {"id": "bigint", "name": "text", "topic": "text"},
    "City": {"id": "bigint", "name": "text"},
    "Document": {"id": "bigint", "year": "bigint", "embedding": "float8[]"},
}
# Each type's start label, end label and properties.
TYPES: dict[str, tuple[str, str, dict[str, str]]] = {
    "KNOWS": ("Person", "Person", {"since": "bigint"}),
    "LIKES": ("Person", "Post", {"created": "bigint"}),
    "HAS_CREATOR": ("Post", "Person", {}),
    "HAS_TAG": ("Post", "Tag", {}),
    "LIVES_IN": ("Person", "City", {}),
}
INDEXED = [("Person", "email"), ("Post", "created")]  # besides each label's `id`


@dataclass
class SocialGraph:
    """It has 2.3 nodes and about 11 relationships for each person. Low ids are the hubs."""

    people: int

    @property
    def name(self) -> str:
        return f"social_{self.people}"

    @cached_property
    def nodes(self) -> dict[str, list[Row]]:
        chance, people = random.Random(_SEED), self.people

        def word(syllables: int) -> str:
            return "".join(chance.choices(_SYLLABLES, k=syllables))

        def person(n: int) -> Row:
            name, country = f"{word(2).title()} {word(3).title()}", f"country {_skewed(chance, 40)}"
            score, active = round(chance.uniform(0.01, 100), 3), chance.random() < 0.7
            return n, name, f"user{n}@example.org", chance.randrange(18, 90), country, score, active

        def post(n: int) -> Row:
            content = " ".join(word(2) for _ in range(chance.randrange(3, 20)))
            return n, chance.randrange(10**9), len(content), chance.choice(_LANGUAGES), content

        def document(n: int) -> Row:
            embedding = [round(chance.uniform(0.001, 1), 6) for _ in range(EMBEDDING_LENGTH)]
            return n, chance.randrange(2000, 2025), embedding

        return {
            "Person": [person(n) for n in range(people)],
            "Post": [post(n) for n in range(people * 5 // 4)],
            "Tag": [(n, f"{word(3)} {n}", f"topic {n % 20}") for n in range(people // 50)],
            "City": [(n, f"{word(3).title()} {n}") for n in range(people // 100)],
            "Document": [document(n) for n in range(people // 50)],
        }

    @cached_property
    def relationships(self) -> dict[str, list[Row]]:
        """Start, end and properties. No two of a type join the same nodes, in either direction."""
        chance = random.Random(_SEED + 1)
        people, posts, tags, cities = (len(self.nodes[label]) for label in ("Person", "Post", "Tag", "City"))

        def pairs(count: int, starts: int, ends: int) -> list[tuple[int, int]]:
            return sorted({(chance.randrange(starts), _skewed(chance, ends)) for _ in range(count)})

        friends = {frozenset(pair): pair for pair in pairs(5 * people, people, people) if pair[0] != pair[1]}
        return {
            "KNOWS": [(*pair, chance.randrange(2000, 2025)) for pair in sorted(friends.values())],
            "LIKES": [(*pair, chance.randrange(10**9)) for pair in pairs(people * 5 // 2, people, posts)],
            "HAS_CREATOR": [(n, _skewed(chance, people)) for n in range(posts)],
            "HAS_TAG": list(pairs(people * 3 // 2, posts, tags)),
            "LIVES_IN": [(n, _skewed(chance, cities)) for n in range(people)],
        }


def _skewed(chance: random.Random, size: int) -> int:
    """Of 100,000, the first gets 1% of the draws."""
    return int(size * chance.random() ** 2.5)
