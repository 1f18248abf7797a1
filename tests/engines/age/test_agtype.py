"""AGE's values as text, in the forms that 1.5.0 and 1.8.0 print."""

import math

import pytest

from ontoshell.engines.age.agtype import decode, decode_rows, encode, encode_parameters
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Path, Relationship

ANN = '{"id": 844424930131969, "label": "P", "properties": {"name": "a}::vertex \\" ]::path"}}::vertex'
BLANK = '{"id": 281474976710657, "label": "_ag_label_vertex", "properties": {}}::vertex'
EDGE = (
    '{"id": 7, "label": "K", "end_id": 281474976710657, "start_id": 844424930131969, "properties": {}}::edge'
)

ann = Node(844424930131969, ("P",), {"name": 'a}::vertex " ]::path'})
blank = Node(281474976710657, (), {})
edge = Relationship(7, "K", ann.id, blank.id, {})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[2.0, 2, 9223372036854775807, -0.0, 1e+300]", [2.0, 2, 2**63 - 1, -0.0, 1e300]),
        ("[NaN, Infinity, -Infinity]", [math.nan, math.inf, -math.inf]),
        (
            '{"a": 1.50::numeric, "b": [3::numeric], "c": "4::numeric"}',
            {"a": 1.5, "b": [3], "c": "4::numeric"},
        ),
        (ANN, ann),
        (BLANK.replace("_ag_label_vertex", ""), blank),
        (f'{{"k": [{EDGE}, null]}}', {"k": [edge, None]}),
        (f"[[{ANN}, {EDGE}, {BLANK}]::path]", [Path((ann, blank), (edge,))]),
        (f"[{ANN}]::path", Path((ann,), ())),
        ('{"id": 1, "label": "P", "properties": {}}', {"id": 1, "label": "P", "properties": {}}),
    ],
)
def test_a_value_is_decoded_and_encoded_again(text, value):
    assert repr(decode(text)) == repr(decode(encode(value))) == repr(value)


def test_a_batch_has_null_as_sql_null():
    assert decode_rows([[b"1", None], [ANN.encode(), '"é"'.encode()]]) == [(1, None), (ann, "é")]


@pytest.mark.parametrize(
    ("parameters", "cause"), [({}, "No value for"), ({"p": 2**63}, "64"), ({"p": "\0"}, "NUL")]
)
def test_a_parameter_that_age_would_alter_is_refused(parameters, cause):
    with pytest.raises(StatementError, match=cause):
        encode_parameters(["p"], parameters)
