"""The functions of points. sql/points.sql does their work."""

from collections.abc import Sequence

from ontoshell.compiler.values.entities import properties_of
from ontoshell.compiler.values.fragments import Fragment, Type, Varies
from ontoshell.compiler.values.signatures import Function, template
from ontoshell.sql.tree import helper


def _point(what: str, arguments: Sequence[Fragment]) -> Fragment:
    return Fragment(helper("make_point", properties_of(arguments[0], what).sql), Type.POINT, definite=True)


POINT_FUNCTIONS = {
    "point": Function(_point, Varies.NEVER),
    **dict.fromkeys(
        ("point.distance", "distance"),
        template("ontoshell.point_distance({0}, {1})", [Type.ANY] * 2, Type.FLOAT),
    ),
    "point.withinbbox": template("ontoshell.within_box({0}, {1}, {2})", [Type.ANY] * 3, Type.BOOLEAN),
}
