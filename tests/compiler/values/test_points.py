"""Points: their systems, components, distances and order, and the way out and back in."""

import pytest

from ontoshell.cypher.text import literal
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Point
from ontoshell.output.values import cell_text, json_text
from ontoshell.transfer.dump_format import untagged_entries

EQUATOR_DEGREE = 6378140 * 3.141592653589793 / 180
CASES = {
    "point({x: 1, y: 2})": Point(7203, (1.0, 2.0)),
    "point({X: 1, y: 2, z: -3.5})": Point(9157, (1.0, 2.0, -3.5)),
    "point({latitude: 50, longitude: 190})": Point(4326, (-170.0, 50.0)),
    "point({longitude: -180, latitude: 0, height: 7})": Point(4979, (-180.0, 0.0, 7.0)),
    "point({x: 1, y: 2, crs: 'WGS-84'})": Point(4326, (1.0, 2.0)),
    "point({x: 1, y: 2, srid: 4326}) = point({longitude: 1.0, latitude: 2})": True,
    "point({x: 1, y: 2}) = point({longitude: 1, latitude: 2})": False,
    "point({x: 1, y: 2}) < point({x: 3, y: 4})": None,
    "[point(null), point({x: null, y: 1})]": [None, None],
    "[p IN [point({longitude: 1, latitude: 2})] | [p.x, p.latitude, p.crs, p.srid]]": [
        [1.0, 2.0, "wgs-84", 4326]
    ],
    "point.distance(point({x: 0, y: 0, z: 0}), point({x: 2, y: 3, z: 6}))": 7.0,
    "distance(point({x: 179.5, y: 0, srid: 4326}), point({x: -179.5, y: 0, srid: 4326}))": pytest.approx(
        EQUATOR_DEGREE
    ),
    "point.distance(point({x: 0, y: 0}), point({longitude: 0, latitude: 0}))": None,
    "[x IN [179, -179, 0] | point.withinBBox(point({longitude: x, latitude: 1}), "
    "point({longitude: 170, latitude: 0}), point({longitude: -170, latitude: 1}))]": [True, True, False],
    "point.withinBBox(point({x: 1, y: 1}), point({x: 2, y: 0}), point({x: 0, y: 2}))": False,
    "toString(point({x: 1, y: 2}))": "point({x: 1.0, y: 2.0, crs: 'cartesian'})",
    "[valueType(point({x: 1, y: 2})), point({x: 1, y: 2}) IS :: POINT]": ["POINT NOT NULL", True],
    "COLLECT { UNWIND [date('2020'), point({x: 10, y: 0}), point({x: 9, y: 1}), [1], point({longitude: 99, "
    "latitude: 0})] AS v WITH v ORDER BY v RETURN CASE WHEN v IS :: POINT THEN v.x END }": [
        None,
        99.0,
        9.0,
        10.0,
        None,
    ],
}
FAULTS = {
    "point({x: 1})": "needs x and y",
    "point({x: '1', y: 2})": "needs a number",
    "point({longitude: 0, latitude: 91})": "from -90 to 90",
    "point({x: 1, y: 2, crs: 'mars'})": "knows these",
    "point({x: 1, y: 2, srid: 9157})": "of 2 coordinates",
    "point({x: 0.0 / 0, y: 2})": "finite",
    "point({x: 1, y: 2}).z": "has no z",
    "point({x: 1, y: 2}).latitude": "has no latitude",
}


@pytest.mark.parametrize(("expression", "expected"), CASES.items())
def test_answers(ask, expression, expected):
    assert ask(f"RETURN {expression}") == [(expected,)]


@pytest.mark.parametrize(("expression", "words"), FAULTS.items())
def test_faults(ask, expression, words):
    with pytest.raises(StatementError, match=words):
        ask(f"RETURN {expression}")


def test_a_point_is_a_parameter_a_property_and_a_key(builtin):
    here = Point(4979, (12.5, 55.0, 3.0))
    builtin.run("default", "CREATE INDEX FOR (p:Place) ON (p.at)", {})
    for value in ("$here", literal(here), "point({longitude: 12.5, latitude: 55, height: 3})"):
        builtin.run("default", f"MERGE (p:Place {{at: {value}}}) SET p.route = [p.at]", {"here": here})
    found = builtin.run("default", "MATCH (p:Place {at: $here}) RETURN p.at, p.route", {"here": here})
    assert [tuple(row) for row in found] == [(here, [here])]


def test_how_it_is_written():
    point = Point(7203, (1.0, 2.5))
    assert cell_text(point) == "point({srid: 7203, x: 1.0, y: 2.5})"
    assert json_text([point]) == '[{"srid":7203,"x":1.0,"y":2.5}]'
    assert untagged_entries({"at": {"$point": point.fields}}) == {"at": point}
    with pytest.raises(ValueError, match="not a point"):
        untagged_entries({"at": {"$point": {"srid": 4326, "x": 0, "y": 99}}})
