"""An element's properties as the text that is loaded into its `props`."""

from contextlib import suppress

import orjson

from ontoshell.compiler.values.codec import encode
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Point, Temporal, Value

_SCALARS = (str, int, float, Temporal, Point)


def encode_properties(properties: dict[str, Value]) -> str:
    """Checked to be storable, and without nulls."""
    if all(map(_is_plain_json, properties.values())):
        with suppress(orjson.JSONEncodeError):
            text = orjson.dumps(properties).decode()
            if "\\u000" not in text:  # NUL and the reserved key are for `encode` to refuse.
                return text
    for key, value in properties.items():
        items = value if isinstance(value, list) else [value]
        if value is not None and not all(isinstance(item, _SCALARS) for item in items):
            raise StatementError(
                f"The property {key} cannot be stored: a property is a boolean, number, string, point or "
                "temporal value, or a list of those without nulls.",
                kind="InvalidPropertyType",
            )
    return encode({key: value for key, value in properties.items() if value is not None})


def _is_plain_json(value: Value) -> bool:
    """Whether any JSON writer spells it as `encode` does, which takes several times as long."""
    if isinstance(value, float):
        return 1e-4 <= abs(value) < 1e15
    return isinstance(value, str) or (isinstance(value, int) and value < 2**63)
