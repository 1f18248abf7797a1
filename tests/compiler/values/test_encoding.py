"""The client and the server write and read one format, in which floats lose nothing."""

import math
import operator
import random
import struct
from math import inf, nan

import pytest

from ontoshell.compiler.values.codec import decode, encode, row_decoder
from ontoshell.compiler.values.functions import FUNCTIONS
from ontoshell.compiler.values.kinds import Type
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Path, Relationship, Temporal

NODE = Node(1, ("A", "B"), {"k": [1.0]})
LOOP = Relationship(2, "T", 1, 1, {})
EDGE_FLOATS = [
    0.0,
    -0.0,
    1.0,
    -1.5,
    0.1,
    1e22,
    2.0**53,
    2.0**62 + 1024,
    2.0**63,
    1e308,
    5e-324,
    1e-25,
    inf,
    -inf,
    nan,
]
VALUES = [
    *EDGE_FLOATS,
    *[None, True, 0, 2**63 - 1, -(2**63), "", "null", "한\\'\"😀", '"\\u0001":', "0." + "0" * 20],
    *[[], [None, [nan, -0.0]], {}, {"": None}, {"\x01x": "node"}, {"id": 1, "labels": [], "properties": {}}],
    *[NODE, LOOP, Path((NODE, NODE), (LOOP,)), {"n": [NODE]}, Temporal("date", "2020-02-29")],
]


def random_floats(count):
    generator = random.Random(1)
    any_bits = [struct.unpack("d", generator.randbytes(8))[0] for _ in range(count)]
    return any_bits + [round(generator.uniform(-100, 100), generator.randrange(3)) for _ in range(count)]


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_value_comes_back_as_it_went(evaluate, value):
    assert repr(decode(encode(value))) == repr(value)
    assert repr(evaluate("$v", v=value)) == repr(value)
    assert repr(evaluate("[$v]", v=value)) == repr([value])


def test_the_server_writes_a_float_as_the_client_does(graph):
    floats = EDGE_FLOATS + random_floats(200)
    rows = graph.connection.execute(
        "SELECT ontoshell.from_float(x)::text FROM unnest($1::float8[]) AS x", [floats]
    )
    assert [text.replace(" ", "") for (text,) in rows] == [encode(number) for number in floats]


@pytest.mark.parametrize(
    ("op", "oracle"),
    [
        ("+", operator.add),
        ("-", operator.sub),
        ("*", operator.mul),
        ("/", operator.truediv),
        ("%", math.fmod),
    ],
)
def test_float_arithmetic_is_ieee_754(column, op, oracle):
    floats = EDGE_FLOATS + random_floats(15)
    pairs = [[a, b] for a in floats for b in floats if b != 0 and not (op == "%" and math.isinf(a))]
    answers = column(f"UNWIND $pairs AS p RETURN p[0] {op} p[1]", pairs=pairs)
    assert list(map(repr, answers)) == [repr(oracle(a, b)) for a, b in pairs]


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("a\0", "NUL"),
        ({"\0": 1}, "NUL"),
        ({"\x01": "nan"}, "reserved"),
        ([2**63], "64 bits"),
        ("\ud800", "surrogate"),
    ],
    ids=ascii,
)
def test_what_cannot_be_held_is_refused_by_name(value, words):
    with pytest.raises(StatementError, match=words):
        encode(value)


def test_rows_are_decoded_by_their_columns_types():
    decoder = row_decoder([Type.BOOLEAN, Type.INTEGER, Type.FLOAT, Type.STRING, Type.ANY])
    rows = [(b"f", b"-7", b"2", b"", b"2.0"), (None,) * 5, (b"t", b"0", b"-Infinity", b"null", b'"x"')]
    assert repr(decoder(rows)) == repr([(False, -7, 2.0, "", 2.0), (None,) * 5, (True, 0, -inf, "null", "x")])
    assert decoder([]) == []


def test_every_function_in_the_vocabulary_is_built_and_runs_on_nulls(evaluate):
    listed = {name: each for name, each in vocabulary().functions.items() if not each.aggregate}
    assert listed.keys() == FUNCTIONS.keys() | {"startnode", "endnode"}
    answering_null = {"exists", "valuetype", *(name for name in listed if name.startswith("apoc."))}
    for name in listed.keys() - answering_null:
        for count in filter(listed[name].takes, range(2 if name == "normalize" else 4)):
            answer = evaluate(f"{name}({', '.join(['null'] * count)})")
            assert (answer is None) == (count > 0), (name, count)
