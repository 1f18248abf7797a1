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


def did_you_mean(meant: str | None) -> str:
    """A sentence to append to a message, or nothing."""
    return f" Did you mean {meant}?" if meant else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    return did_you_mean(nearest(word, known))
