"""The "did you mean" of error messages."""

from collections.abc import Iterable


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is near."""
    from rapidfuzz import distance, process

    nearest = process.extractOne(
        word,
        list(known),
        scorer=distance.OSA.normalized_similarity,
        processor=str.lower,
        score_cutoff=0.65,
    )
    return f" Did you mean {nearest[0]}?" if nearest and nearest[0] != word else ""
