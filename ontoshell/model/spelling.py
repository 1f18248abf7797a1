"""The "did you mean" of error messages."""

from collections.abc import Collection, Iterable


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` misspells, or else the only one whose first hyphenated part it is."""
    from rapidfuzz import distance, process

    names = list(known)
    found = process.extractOne(
        word,
        names,
        scorer=distance.OSA.normalized_similarity,
        processor=str.lower,
        score_cutoff=0.65,
    )
    if found:
        return found[0] if found[0] != word else None
    longer = [name for name in names if name.startswith(f"{word.lower()}-")]
    return longer[0] if len(longer) == 1 else None


def did_you_mean(meant: str | None) -> str:
    """A sentence to append to a message, or nothing."""
    return f" Did you mean {meant}?" if meant else ""


def suggestion(word: str, known: Iterable[str]) -> str:
    return did_you_mean(nearest(word, known))


def nearest_or_all(word: str, known: Collection[str]) -> str:
    """The end of a sentence about a wrong name: the nearest right one, or else all of them."""
    meant = nearest(word, known)
    return f"did you mean '{meant}'?" if meant else f"choose from {', '.join(known)}."
