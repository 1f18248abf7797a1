"""The "did you mean" of error messages."""

from collections.abc import Iterable


def nearest(word: str, known: Iterable[str]) -> str | None:
    from rapidfuzz import distance, process

    found = process.extractOne(
        word,
        list(known),
        scorer=distance.OSA.normalized_similarity,
        processor=str.lower,
        score_cutoff=0.65,
    )
    return found[0] if found and found[0] != word else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is near."""
    meant = nearest(word, known)
    return f" Did you mean {meant}?" if meant else ""
