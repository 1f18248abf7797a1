"""Dates, times and durations, against Python's calendar and against worked answers."""

import random
from datetime import date, timedelta

import pytest

from ontoshell.model.errors import StatementError
from ontoshell.model.values import Temporal

STOCKHOLM = "[Europe/Stockholm]"
TEXTS = {
    "date('2020-W01-1')": "2019-12-30",
    "date('2020-Q2-31')": "2020-05-01",
    "datetime({year: 2020, timezone: 'America/Los Angeles'})": "2020-01-01T00:00-08:00[America/Los_Angeles]",
    "date('2020-1-5')": "2020-01-05",
    "date('-0001-12-31') + duration('P1D')": "0000-01-01",
    "date({year: 123456, ordinalDay: 366})": "+123456-12-31",
    "date('2020-01-31') + duration({months: 1})": "2020-02-29",
    "date({date: date('2020-02-29'), year: 2021})": "2021-02-28",
    "date(datetime('2020-01-01T23:00-05:00'))": "2020-01-01",
    "date.truncate('week', date('2020-01-01'))": "2019-12-30",
    "localtime('9:05:01,5')": "09:05:01.500",
    "localtime('23:30') + duration('PT1H')": "00:30",
    "time({time: time('12:00+01:00'), timezone: '-03:30'})": "07:30-03:30",
    "localdatetime('1969-12-31T23:59:59.999999999')": "1969-12-31T23:59:59.999999999",
    "datetime('2020-06-01')": "2020-06-01T00:00Z",
    "datetime({epochMillis: -1})": "1969-12-31T23:59:59.999Z",
    "datetime({epochSeconds: 0, timezone: 'Asia/Seoul'})": "1970-01-01T09:00+09:00[Asia/Seoul]",
    f"datetime('2017-03-26T02:30{STOCKHOLM}')": f"2017-03-26T03:30+02:00{STOCKHOLM}",
    f"datetime('2017-10-29T02:30{STOCKHOLM}')": f"2017-10-29T02:30+02:00{STOCKHOLM}",
    f"datetime('2017-10-28T12:00{STOCKHOLM}') + duration('P1D')": f"2017-10-29T12:00+01:00{STOCKHOLM}",
    f"datetime('2017-10-28T12:00{STOCKHOLM}') + duration('PT24H')": f"2017-10-29T11:00+01:00{STOCKHOLM}",
    f"datetime.truncate('hour', datetime('2017-10-29T02:30+01:00{STOCKHOLM}'))": (
        f"2017-10-29T02:00+01:00{STOCKHOLM}"
    ),
    f"datetime('+900000-07-01T00:00{STOCKHOLM}')": f"+900000-07-01T00:00+02:00{STOCKHOLM}",
    "duration('P1D') / 3": "PT8H",
    "1.5 * duration('P1M')": "P1M15DT5H14M33S",
    "-duration('P1Y2WT0.5S')": "P-1Y-14DT-0.5S",
    "duration('-PT90M')": "PT-1H-30M",
    "duration.between(date('2020-01-31'), date('2020-03-01'))": "P1M1D",
    "duration.inDays(localdatetime('2020-01-02T00:00'), localdatetime('2020-01-01T00:01'))": "PT0S",
}

ERRORS = {
    "date('2021-02-29')": "day must be from 1 to 28",
    "date('31/12/2020')": "Write it like '2015-07-21'",
    "date('')": "cannot be read",
    "datetime('2020-01-01 10:00')": "Write it like '2015-07-21T21:40:32+01:00'",
    "localtime('24:00')": "hour must be from 0 to 23",
    "date({year: 2020, day: 3})": "month must be given",
    "date({year: 2020, month: 1, week: 1})": "only one of",
    "date({year: 2020, moth: 1})": "no field named moth",
    "date({year: null})": "needs an integer, but got null",
    "date(localtime('10:00'))": "has a date",
    "time(date('2020-01-01'))": "has a time",
    "date(20200101 + [0, ''][0])": "needs a string",
    "date('2020-01-01').hour": "no part named hour",
    "date('+999999999-12-31') + duration('P1D')": "A year must be",
    "date('2020-01-02') - date('2020-01-01')": "duration.between",
    "date.truncate('hour', date())": "cannot be truncated",
    "datetime({timezone: 'UTC+3'})": "is not a time zone",
    "datetime({timezone: 'Europe/Nowhere'})": "Europe/Nowhere",
    f"datetime('2020-01-01T00:00+05:00{STOCKHOLM}')": "offset is not that of",
    "duration({day: 1})": "plural",
    "duration('1 day')": "cannot be read",
    "duration('P1D') * (0.0 / 0)": "NaN",
    "duration('P1D') / 0": "zero",
}


@pytest.mark.parametrize("expression", TEXTS)
def test_a_value_has_its_text_and_is_the_same_when_sent_back(evaluate, expression):
    value = evaluate(expression)
    assert value.text == TEXTS[expression]
    assert evaluate(f"[$v = {expression}, $v = {value.kind}(toString($v))]", v=value) == [True, True]


@pytest.mark.parametrize("expression", ERRORS)
def test_error(evaluate, expression):
    with pytest.raises(StatementError) as raised:
        evaluate(expression)
    assert ERRORS[expression] in raised.value.message


def test_the_calendar_agrees_with_pythons(column):
    first = date(1, 1, 1)
    offsets = random.Random(1).sample(range((date.max - first).days), 500)
    answers = column(
        "UNWIND $offsets AS n WITH date('0001-01-01') + duration({days: n}) AS d RETURN"
        " [d, d.weekYear, d.week, d.dayOfWeek, d.ordinalDay,"
        " date({year: d.weekYear, week: d.week, dayOfWeek: d.dayOfWeek}) = d]",
        offsets=offsets,
    )
    days = [first + timedelta(offset) for offset in offsets]
    assert answers == [
        [Temporal("date", day.isoformat()), *day.isocalendar(), day.timetuple().tm_yday, True] for day in days
    ]


def test_datetimes_compare_as_instants_but_are_equal_only_in_one_zone(evaluate):
    noon, same = "datetime('2020-01-01T12:00Z')", "datetime('2020-01-01T13:00+01:00')"
    tests = f"[{noon} = {same}, {same} < {noon} + duration('PT1S'), {noon} < date('2021-01-01')]"
    assert evaluate(tests) == [False, True, None]


def test_the_clock_stands_still_within_a_statement_and_moves_between_them(evaluate):
    first, second = (evaluate("[datetime().epochMillis = timestamp(), datetime()]") for _ in range(2))
    assert first[0] is True
    assert evaluate("$a < $b", a=first[1], b=second[1]) is True
