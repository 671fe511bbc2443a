"""Tells whether a window or a freeze applies at a given time.

A schedule is read from the local clock alone. So a period from 22:00 for 8h ends at 06:00 all year.
A time that the clock skips in spring does not occur, and one that it repeats occurs twice.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from controllers.api.windows import PeriodFields
from kube.durations import seconds

_CRON_FIELDS = 5
_MAX_SCHEDULE_LENGTH = 200
_SHORTEST_SECONDS = 60
_LONGEST_SECONDS = 366 * 86_400
_YEARS = range(2000, 3000)
_TIME_WITH_ONE_CLOCK_CHANGE = timedelta(days=21)
"""No time zone changes its clock twice within this time."""
_SECOND = timedelta(seconds=1)


class InvalidPeriod(ValueError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field = field
        self.problem = problem


@dataclass(frozen=True, slots=True)
class _Schedule:
    cron: str
    duration: timedelta
    zone: tzinfo

    def covers(self, now: float) -> bool:
        return self._end_of_present(self._clock_at(int(now))) is not None

    def next_change(self, now: float) -> float:
        """Return the next beginning or end, or an earlier time at which the clock is changed."""
        second = int(now)
        clock = self._clock_at(second)
        latest = clock + _TIME_WITH_ONE_CLOCK_CHANGE
        change = self._end_of_present(clock) or next(CronSim(self.cron, clock), latest)
        wait = (min(change, latest) - clock) // _SECOND

        def has_jumped(after: int) -> bool:
            return self._clock_at(second + after) != clock + after * _SECOND

        if has_jumped(wait):
            wait = bisect_left(range(wait), True, key=has_jumped)
        return second + wait

    def _end_of_present(self, clock: datetime) -> datetime | None:
        began = next(CronSim(self.cron, clock + _SECOND, reverse=True), None)
        return began + self.duration if began and clock < began + self.duration else None

    def _clock_at(self, second: int) -> datetime:
        return datetime.fromtimestamp(second, self.zone).replace(tzinfo=None)


@dataclass(frozen=True, slots=True)
class Period:
    """With the defaults, it covers all time."""

    start: float = -math.inf
    end: float = math.inf
    schedule: _Schedule | None = None

    @classmethod
    def parse(cls, fields: PeriodFields) -> "Period":
        """Raise InvalidPeriod for the first field that is wrong."""
        zone = _zone_named(fields.time_zone) if fields.time_zone else None
        start = _moment_in("start", fields.start, zone) if fields.start else -math.inf
        end = _moment_in("end", fields.end, zone) if fields.end else math.inf
        if end <= start:
            raise InvalidPeriod("end", "must be later than start")
        if not (fields.schedule or fields.duration):
            return cls(start, end)
        cron = _cron_in(fields.schedule or "")
        return cls(start, end, _Schedule(cron, _duration_in(fields.duration), zone or UTC))

    def covers(self, now: float) -> bool:
        return self.start <= now < self.end and (not self.schedule or self.schedule.covers(now))

    def next_change(self, now: float) -> float:
        """Return a later time, which may be infinity. Until then, `covers` gives one answer."""
        if now < self.start:
            return self.start
        if now >= self.end:
            return math.inf
        return min(self.end, self.schedule.next_change(now)) if self.schedule else self.end


def _zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise InvalidPeriod("timeZone", "is not a time zone such as Europe/Berlin") from None


def _moment_in(field: str, text: str, zone: ZoneInfo | None) -> float:
    problem = InvalidPeriod(field, "is not a time such as 2027-12-23 or 2027-12-23T18:00")
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise problem from None
    if moment.year not in _YEARS:
        raise problem
    if moment.tzinfo and zone:
        advice = "kustomize adds one to a date without quotes, so put the date in quotes"
        raise InvalidPeriod(
            field, f"has a time zone of its own, although timeZone is set: {advice}"
        )
    return moment.replace(tzinfo=moment.tzinfo or zone or UTC).timestamp()


def _cron_in(text: str) -> str:
    advice = "five cron fields, such as `0 18 * * FRI`"
    if len(text.split()) != _CRON_FIELDS or len(text) > _MAX_SCHEDULE_LENGTH:
        raise InvalidPeriod("schedule", f"must have {advice}")
    try:
        first = next(CronSim(text, datetime(_YEARS.start, 1, 1, tzinfo=UTC)), None)
    except (CronSimError, ValueError) as error:
        raise InvalidPeriod("schedule", f"is not {advice}: {str(error).lower()}") from None
    if first is None:
        raise InvalidPeriod("schedule", "names a time that never comes")
    return text


def _duration_in(text: str | None) -> timedelta:
    problem = InvalidPeriod("duration", "must be from 1m to 8784h, such as 90m or 62h")
    try:
        duration = seconds(text or "")
    except ValueError:
        raise problem from None
    if not _SHORTEST_SECONDS <= duration <= _LONGEST_SECONDS:
        raise problem
    return timedelta(seconds=int(duration))
