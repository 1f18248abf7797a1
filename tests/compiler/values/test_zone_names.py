"""A zone's name means the same in any letter case."""

from zoneinfo import available_timezones

import pytest


def test_every_name_gets_its_own_spelling_back(friends):
    listed = friends.connection.execute("SELECT name FROM pg_timezone_names").fetchall()
    names = sorted(
        {name for (name,) in listed if "/" in name and name[0].isupper()} | {"UTC", "CET", "GB-Eire"}
    )
    names += sorted(name for name in available_timezones() if "/" in name and name[0].isupper())
    for spelling in (str.lower, str.upper):
        query = "SELECT array_agg(ontoshell.zone_name(name)) FROM unnest($1::text[]) AS name"
        assert friends.connection.execute(query, [[*map(spelling, names)]]).fetchall() == [(names,)]


@pytest.mark.parametrize(
    ("zone", "text"),
    [
        ("utc", "2022-07-01T00:00Z[UTC]"),
        ("cet", "2022-07-01T00:00+02:00[CET]"),
        ("JAPAN", "2022-07-01T00:00+09:00[Japan]"),
        ("est5edt", "2022-07-01T00:00-04:00[EST5EDT]"),
        ("etc/gmt+3", "2022-07-01T00:00-03:00[Etc/GMT+3]"),
        ("america/port-au-prince", "2022-07-01T00:00-04:00[America/Port-au-Prince]"),
    ],
)
def test_in_a_map_and_in_text(ask, zone, text):
    query = "RETURN datetime({year: 2022, month: 7, timezone: $z}), datetime('2022-07-01T00:00[' + $z + ']')"
    assert [value.text for value in ask(query, z=zone)[0]] == [text, text]
