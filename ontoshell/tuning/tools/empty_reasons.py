"""Why a comparison matches nothing: what the property holds instead of the wanted value."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.facts import is_written_out, written_value
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import literal, quote_name
from ontoshell.model.values import Parameters, Value
from ontoshell.tuning.figures import listed

Scalar: TypeAlias = bool | int | float | str

MOST_READ = 100_000  # elements
_SHOWN = 3
_LONGEST = 60  # characters of a value
_SIMILAR = 0.5
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "STARTS WITH": str.startswith,
    "ENDS WITH": str.endswith,
    "CONTAINS": str.__contains__,
}


def value_reasons(
    resolved: Resolved, test: s.Expression, parameters: Parameters, read: Callable[[str], list[Value]]
) -> Iterator[str]:
    """`read` runs a query, and gives its first column."""
    if not isinstance(test, s.Binary):
        return
    own, operator, other = test.left, test.operator, test.right
    if not isinstance(own, s.Property) and operator in _MIRRORED:
        own, operator, other = other, _MIRRORED[operator], own
    wanted = parameters.get(other.name) if isinstance(other, s.Parameter) else None
    wanted = written_value(other) if is_written_out(other) else wanted
    if isinstance(other, s.Parameter) and wanted is None:
        yield f"${quote_name(other.name)} is null, and no comparison with null is true."
    items = wanted if operator == "IN" and isinstance(wanted, list) else [wanted]
    scalars = [each for each in items if isinstance(each, Scalar)][:_SHOWN]
    if not (isinstance(own, s.Property) and scalars and operator in (*_MIRRORED, "IN", *_TEXT_TESTS)):
        return
    kind, names = resolved.type_of(own.subject), [*map(quote_name, resolved.labels_of(own.subject))]
    if kind not in (types.NODE, types.RELATIONSHIP):
        return
    owner = (
        "".join(f":{name}" for name in names) if kind == types.NODE else ":" * bool(names) + "|".join(names)
    )
    pattern = f"(e{owner})" if kind == types.NODE else f"()-[e{owner}]->()"
    key = quote_name(own.key)
    found = read(f"MATCH {pattern} WHERE e.{key} IS NOT NULL RETURN e.{key} AS value LIMIT {MOST_READ}")
    target = f"{names[0]}.{key}" if names else key
    values = [value for _, value in dict.fromkeys((type(v), v) for v in found if isinstance(v, Scalar))]
    if any(isinstance(each, list) and scalars[0] in each for each in found):
        yield f"{target} is a list that holds {_shown(scalars[0])}. Test it with IN."
    elif not values and found and isinstance(scalars[0], str):
        yield f"{target} holds no text, but values such as {literal(found[0])[:_LONGEST]}."
    for each in scalars if values else ():
        if operator in _TEXT_TESTS:
            yield from _text_reasons(target, operator, each, values)
        elif operator in ("=", "IN"):
            yield from _equality_reasons(target, each, values)
        else:
            yield from _range_reasons(target, each, values)
    if len(found) == MOST_READ:
        yield f"Only the first {MOST_READ:,} values of {target} were looked at."


def _equality_reasons(target: str, wanted: Scalar, values: Sequence[Scalar]) -> Iterator[str]:
    alike = [each for each in values if _kind(each) == _kind(wanted)]
    if wanted in alike:
        yield f"{target} has the value {_shown(wanted)}, but not in any row that gets this far."
    elif twins := [each for each in values if _plain(each) == _plain(wanted)]:
        twin = twins[0]
        if _kind(twin) != _kind(wanted):
            how = f"as {_kind(twin)}, not as {_kind(wanted)}"
        else:
            how = (
                "in another letter case"
                if str(twin).casefold() == str(wanted).casefold()
                else "with other spaces"
            )
        yield f"{target} has that value {how}: {_shown(twin)}."
    elif not alike:
        yield _other_type(target, wanted, values)
    elif nearest := _nearest(wanted, alike):
        yield f"The nearest to {_shown(wanted)} in {target}: {listed([*map(_shown, nearest)])}."
    else:
        examples = listed([*map(_shown, alike[:_SHOWN])])
        yield f"Nothing in {target} is like {_shown(wanted)}. It has, for example, {examples}."


def _text_reasons(target: str, operator: str, wanted: Scalar, values: Sequence[Scalar]) -> Iterator[str]:
    holds, texts = _TEXT_TESTS[operator], [each for each in values if isinstance(each, str)]
    if not texts:
        yield _other_type(target, "", values)
    elif not isinstance(wanted, str):
        return
    elif found := next((each for each in texts if holds(each, wanted)), None):
        yield f"{target} has {_shown(found)}, but not in any row that gets this far."
    elif found := next((each for each in texts if holds(each.casefold(), wanted.casefold())), None):
        yield f"{target} has it in another letter case: {_shown(found)}."
    elif nearest := _nearest(wanted, texts):
        yield f"The nearest to {_shown(wanted)} in {target}: {listed([*map(_shown, nearest)])}."


def _range_reasons(target: str, wanted: Scalar, values: Sequence[Scalar]) -> Iterator[str]:
    if alike := [each for each in values if _kind(each) == _kind(wanted)]:
        yield f"{target} runs from {_shown(min(alike))} to {_shown(max(alike))}."
    else:
        yield _other_type(target, wanted, values)


def _other_type(target: str, wanted: Scalar, values: Sequence[Scalar]) -> str:
    return f"{target} is never {_kind(wanted)}, but {_kind(values[0])}, such as {_shown(values[0])}."


def _nearest(wanted: Scalar, alike: Sequence[Scalar]) -> list[Scalar]:
    if not isinstance(wanted, str):
        numbers = (each for each in alike if not isinstance(each, str))
        return [*sorted(sorted(numbers, key=lambda each: abs(each - wanted))[:_SHOWN])]
    from rapidfuzz import distance, process

    scorer = distance.OSA.normalized_similarity
    texts = [*map(str, alike)]
    return [
        each[0]
        for each in process.extract(
            wanted, texts, scorer=scorer, processor=str.lower, score_cutoff=_SIMILAR, limit=_SHOWN
        )
    ]


def _kind(value: Scalar) -> str:
    return "a boolean" if isinstance(value, bool) else "a string" if isinstance(value, str) else "a number"


def _plain(value: Scalar) -> str:
    return (
        " ".join(str(value).casefold().split())
        if isinstance(value, str)
        else str(value).lower().removesuffix(".0")
    )


def _shown(value: Scalar) -> str:
    return literal(value[:_LONGEST] + "…" if isinstance(value, str) and value[_LONGEST:] else value)
