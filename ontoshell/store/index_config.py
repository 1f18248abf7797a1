"""The settings that `OPTIONS {indexConfig: …}` gives a vector or full-text index."""

from collections.abc import Mapping
from typing import NamedTuple

from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.spelling import suggestion
from ontoshell.model.values import Value

# Those for which every supported PostgreSQL has a Snowball dictionary.
_LANGUAGES = (
    "arabic armenian basque catalan danish dutch english finnish french german greek hindi hungarian "
    "indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian spanish "
    "swedish tamil turkish"
)
ANALYZERS = {
    "standard-no-stop-words": "Words in lower case. The default.",
    "standard": "Words in lower case, without English stop words.",
    "standard-folding": "Words in lower case, without accents or English stop words.",
    "simple": "Runs of letters, in lower case.",
    "stop": "Runs of letters in lower case, without English stop words.",
    "whitespace": "What stands between spaces, as it is.",
    "keyword": "The whole string, as it is.",
    **{name: f"Stems of {name.title()} words, by PostgreSQL's dictionary." for name in _LANGUAGES.split()},
}


class _Setting(NamedTuple):
    default: Value
    allowed: range | tuple[str, ...] | tuple[bool, ...]


_SETTINGS = {
    "VECTOR": {
        "vector.dimensions": _Setting(None, range(1, 4097)),
        "vector.similarity_function": _Setting("COSINE", ("COSINE", "EUCLIDEAN")),
        "vector.quantization.enabled": _Setting(True, (True, False)),
        "vector.hnsw.m": _Setting(16, range(1, 513)),
        "vector.hnsw.ef_construction": _Setting(100, range(1, 3201)),
    },
    "FULLTEXT": {
        "fulltext.analyzer": _Setting("standard-no-stop-words", tuple(ANALYZERS)),
        "fulltext.eventually_consistent": _Setting(False, (True, False)),
    },
}


def config_from(kind: str, options: Value) -> dict[str, Value]:
    """Checked, and with its defaults. Other kinds of index have nothing to set."""
    if kind not in _SETTINGS:
        return {}
    if not isinstance(options, dict) or options.keys() - {"indexConfig", "indexProvider"}:
        raise StatementError("OPTIONS is a map with the settings inside: {indexConfig: {…}}.")
    given, settings = options.get("indexConfig", {}), _SETTINGS[kind]
    if not isinstance(given, Mapping):
        raise StatementError("indexConfig must be a map.")
    for name in given.keys() - settings.keys():
        remedy = suggestion(name, list(settings)) or f" It has {', '.join(settings)}."
        raise StatementError(f"A {kind} index has no setting {name}.{remedy}")
    return {
        name: _checked(name, given.get(name, each.default), each)
        for name, each in settings.items()
        if name in given or each.default is not None
    }


def _checked(name: str, value: Value, setting: _Setting) -> Value:
    allowed = setting.allowed
    if isinstance(allowed, range):
        if type(value) is int and value in allowed:
            return value
        raise StatementError(f"{name} must be an integer from {allowed[0]} to {allowed[-1]:,}.")
    for each in allowed:
        if type(value) is type(each) and str(value).lower() == str(each).lower():
            return each
    if name == "fulltext.analyzer" and isinstance(value, str):
        raise Unsupported(
            f"The analyzer {value} is not supported. "
            "db.index.fulltext.listAvailableAnalyzers lists those that are."
        )
    raise StatementError(f"{name} must be {' or '.join(str(each).lower() for each in allowed)}.")
