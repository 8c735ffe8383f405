"""Lists the slots of a timetable that Pintail cannot work out itself."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any

import pendulum
from airflow.timetables.base import TimeRestriction

MOST_PAST, MOST_AHEAD, HORIZON = 20_000, 2_000, timedelta(days=3 * 366)


class TooManyError(Exception):
    pass


def listed(timetable: Any, start: Any, end: Any, catchup: bool) -> dict[str, Any]:
    """Give the slots from the start date until some way ahead, and when the list must be made again."""
    now = pendulum.now("UTC")
    start, end = (date and pendulum.instance(date) for date in (start, end))
    upcoming = following(timetable, None, TimeRestriction(start, end, catchup=False))
    everything = TimeRestriction(start, end, catchup=True)
    first = following(timetable, None, everything) if start or not upcoming else upcoming
    past = list(islice(takewhile(lambda slot: slot.run_after <= now, chain(timetable, first, everything)), MOST_PAST))
    if len(past) == MOST_PAST:
        if catchup:
            raise TooManyError(f"over {MOST_PAST:,} past runs of {type(timetable).__name__}; move its start_date")
        past, first = [], upcoming
    elif past:
        first = following(timetable, past[-1].data_interval, everything)
    ahead = list(islice(chain(timetable, first, everything), MOST_AHEAD))
    near = ahead[: 1 + sum(slot.run_after < now + HORIZON for slot in ahead)]
    is_cut = len(near) < len(ahead) or len(near) == MOST_AHEAD
    return {
        "summary": str(timetable.summary),
        "skips_missed": not upcoming or upcoming.run_after >= now,
        "slots": [[moment.isoformat() for moment in (slot.run_after, *slot.data_interval)] for slot in past + near],
        "renew": near[len(near) // 2].run_after.in_timezone("UTC").isoformat() if is_cut else None,
    }


def following(timetable: Any, interval: Any, restriction: TimeRestriction) -> Any:
    return timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=restriction)


def chain(timetable: Any, slot: Any, restriction: TimeRestriction) -> Iterator[Any]:
    while slot:
        yield slot
        last, slot = slot, following(timetable, slot.data_interval, restriction)
        if slot and slot.data_interval.start <= last.data_interval.start:
            raise ValueError(f"the timetable {type(timetable).__name__} does not move on from {last.run_after}")
