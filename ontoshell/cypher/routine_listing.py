"""The vocabulary as the rows of SHOW FUNCTIONS and SHOW PROCEDURES, in Neo4j's columns."""

from ontoshell.cypher.vocabulary import Argument, Signature, vocabulary
from ontoshell.model.values import Value

_RIGHTS = ("rolesExecution", "rolesBoostedExecution", "isDeprecated", "deprecatedBy")
COLUMNS = {
    "functions": ("name", "category", "description"),
    "procedures": ("name", "description", "mode", "worksOnSystem"),
}
ON_REQUEST = {
    "functions": (
        "signature",
        "isBuiltIn",
        "argumentDescription",
        "returnDescription",
        "aggregating",
        *_RIGHTS,
    ),
    "procedures": ("signature", "argumentDescription", "returnDescription", "admin", *_RIGHTS, "option"),
}
_TEMPORAL = ("date", "time", "localtime", "datetime", "localdatetime", "duration")
_BY_NAMESPACE = {"apoc": "", "point": "Spatial", "vector": "Vector", **dict.fromkeys(_TEMPORAL, "Temporal")}
_BY_RESULT = {
    "BOOLEAN": "Predicate",
    "STRING": "String",
    "LIST": "List",
    "FLOAT": "Numeric",
    "NUMBER": "Numeric",
}


def routines(what: str, kind: str) -> list[Value]:
    """`kind` is BUILT IN, USER DEFINED, or neither. APOC's functions count as user-defined, as in Neo4j."""
    words = vocabulary()
    signatures = words.procedures if what == "procedures" else {**words.forms, **words.functions}
    rows = (_row(each, what) for each in sorted(signatures.values(), key=lambda each: each.name))
    return [row for row in rows if kind in ("", "ALL", "BUILT IN" if row["isBuiltIn"] else "USER DEFINED")]


def _row(signature: Signature, what: str) -> dict[str, Value]:
    outputs = f"({', '.join(map(_declared, signature.outputs))})" if signature.outputs else ""
    call, result = f"{signature.name}({', '.join(map(_declared, signature.parameters))})", signature.returns
    return {
        "name": signature.name,
        "category": _category(signature),
        "description": signature.help,
        "mode": "WRITE" if signature.writes else "READ",
        "worksOnSystem": False,
        "signature": " :: ".join(filter(None, (call, _typed(result), outputs))),
        "isBuiltIn": not signature.name.startswith("apoc."),
        "argumentDescription": [*map(_described, signature.parameters)],
        "returnDescription": _typed(result) if what == "functions" else [*map(_described, signature.outputs)],
        "aggregating": signature.aggregate,
        "admin": False,
        "isDeprecated": False,
        "option": {"deprecated": False},
    }


def _category(signature: Signature) -> str:
    if signature.aggregate:
        return "Aggregating"
    by_result = _BY_RESULT.get(signature.returns.partition("<")[0], "Scalar")
    return _BY_NAMESPACE.get(signature.name.partition(".")[0], by_result)


def _typed(text: str) -> str:
    return " | ".join(
        {"NUMBER": "INTEGER | FLOAT", "LIST": "LIST<ANY>"}.get(each, each) for each in text.split("|")
    )


def _declared(argument: Argument) -> str:
    default = f" = {argument.default}" * argument.optional
    return f"{argument.name}{default} :: {_typed(argument.type or 'ANY')}"


def _described(argument: Argument) -> Value:
    default: dict[str, Value] = {"default": argument.default} if argument.optional else {}
    return {"name": argument.name, "type": _typed(argument.type or "ANY"), "isDeprecated": False, **default}
