"""When a window applies, also on the days on which the clock is changed."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controllers.api.periods import InvalidPeriod, Period
from controllers.api.windows import PeriodFields
from kube.objects import epoch_of, timestamp

# In Berlin, 02:00 becomes 03:00 on the first day, and 03:00 becomes 02:00 on the second.
SPRING, AUTUMN = "2027-03-28", "2027-10-31"


def period(**fields):
    return Period.parse(PeriodFields.model_validate(fields))


def spans(each, start, days=1):
    """Return the times within those days that the period covers, as pairs of times in UTC."""
    now = epoch_of(f"{start}T00:00Z")
    end = now + days * 86_400
    edges, was_covered = [], False
    while now < end:
        if each.covers(now) != was_covered:
            edges.append(timestamp(now)[5:16])
            was_covered = not was_covered
        now = each.next_change(now)
    return list(zip(edges[::2], edges[1::2], strict=True))


def in_berlin(schedule, duration):
    return period(schedule=schedule, duration=duration, timeZone="Europe/Berlin")


@pytest.mark.parametrize(
    ("friday", "expected"),
    [
        ("2027-01-08", ("01-08T17:00", "01-11T07:00")),
        ("2027-03-26", ("03-26T17:00", "03-29T06:00")),
        ("2027-10-29", ("10-29T16:00", "11-01T07:00")),
    ],
)
def test_a_weekend_ends_on_monday_at_eight_all_year(friday, expected):
    assert spans(in_berlin("0 18 * * FRI", "62h"), friday, days=5) == [expected]


def test_a_time_that_the_clock_skips_does_not_occur():
    assert spans(in_berlin("15 2 * * *", "30m"), SPRING) == []
    assert spans(in_berlin("30 2 * * *", "1h"), SPRING) == [("03-28T01:00", "03-28T01:30")]


def test_a_time_that_the_clock_repeats_occurs_twice():
    assert spans(in_berlin("15 2 * * *", "30m"), AUTUMN) == [
        ("10-31T00:15", "10-31T00:45"),
        ("10-31T01:15", "10-31T01:45"),
    ]


def test_dates_are_local_and_the_end_is_not_included():
    holidays = period(start="2027-12-23T18:00", end="2028-01-03", timeZone="America/New_York")
    assert spans(holidays, "2027-12-01", days=60) == [("12-23T23:00", "01-03T05:00")]


def test_a_time_with_an_offset_keeps_it():
    assert period(start="2027-12-23T09:00+09:00").start == epoch_of("2027-12-23T00:00Z")


def test_dates_limit_a_schedule():
    nights = period(schedule="0 22 * * *", duration="4h", start="2027-01-02", end="2027-01-03")
    assert spans(nights, "2027-01-01", days=5) == [
        ("01-02T00:00", "01-02T02:00"),
        ("01-02T22:00", "01-03T00:00"),
    ]


@settings(max_examples=60)
@given(
    zone=st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"]),
    day=st.sampled_from(["03-27", "04-03", "09-04", "10-02", "10-30"]),
    hour=st.sampled_from([23, 0, 1, 2, 3]),
    quarter=st.integers(0, 3),
    quarters=st.integers(1, 12),
)
def test_a_schedule_agrees_with_a_look_at_the_clock(zone, day, hour, quarter, quarters):
    each = period(
        schedule=f"{quarter * 15} {hour} * * *", duration=f"{quarters * 15}m", timeZone=zone
    )
    moment = datetime.fromisoformat(f"2027-{day}").replace(tzinfo=UTC)
    covered, until = False, 0
    for _ in range(2 * 96):
        clock = moment.astimezone(ZoneInfo(zone))
        since_start = ((clock.hour - hour) * 4 + clock.minute // 15 - quarter) % 96
        if (now := moment.timestamp()) >= until:
            covered, until = each.covers(now), each.next_change(now)
        assert covered == (since_start < quarters), clock
        moment += timedelta(minutes=15)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"schedule": "0 18 * *", "duration": "1h"}, "schedule must have five cron fields"),
        ({"schedule": "0 25 * * *", "duration": "1h"}, "bad hour"),
        ({"schedule": "0 0 30 2 *", "duration": "1h"}, "bad day-of-month"),
        ({"duration": "1h"}, "schedule must have"),
        ({"schedule": "0 18 * * *"}, "duration must be from 1m"),
        ({"schedule": "0 18 * * *", "duration": "2d"}, "duration must be"),
        ({"schedule": "0 18 * * *", "duration": "999999999h"}, "duration must be"),
        ({"timeZone": "Berlin"}, "timeZone is not"),
        ({"timeZone": "Europe"}, "timeZone is not"),
        ({"timeZone": "../passwd"}, "timeZone is not"),
        ({"start": "23.12.2027"}, "start is not a time"),
        ({"start": "2027-12-23T00:00:00Z", "timeZone": "Asia/Tokyo"}, "put the date in quotes"),
        ({"end": "0001-01-01"}, "end is not a time"),
        ({"start": "2027-12-23", "end": "2027-12-23"}, "end must be later than start"),
    ],
)
def test_a_mistake_is_named(fields, words):
    with pytest.raises(InvalidPeriod, match=words):
        period(**fields)
