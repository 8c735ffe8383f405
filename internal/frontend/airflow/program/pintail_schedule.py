"""Puts Airflow's timetables and assets in Pintail's terms."""

from __future__ import annotations

import itertools
import math
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Asset, AssetAlias, AssetAll, AssetAny
from airflow.sdk.definitions.asset import AssetNameRef, AssetUriRef
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.simple import NullTimetable, OnceTimetable
from airflow.timetables.trigger import CronTriggerTimetable, DeltaTriggerTimetable
from dateutil.relativedelta import relativedelta

import pintail_slots
from pintail_lines import Refusals
from pintail_sdk import sdk

MOST_COMBINATIONS = 1000


class UnsupportedError(Exception):
    """Names a feature of a schedule."""


def describe_schedule(dag: DAG, neighbours: list[DAG], refusals: Refusals) -> dict[str, Any]:
    start, end = bounds(dag)
    schedule = {"catchup": bool(dag.catchup), "start": start and start.isoformat(), "end": end and end.isoformat()}
    schedule |= describe_zone(dag.timezone)
    timetable = dag.timetable
    try:
        if type(timetable).__name__ in ("AssetTriggeredTimetable", "AssetOrTimeSchedule"):
            schedule["assets"] = combinations(timetable.asset_condition, neighbours)
            timetable = getattr(timetable, "timetable", NullTimetable())
        timetable = sdk.schedulable(timetable)
        if getattr(timetable, "partitioned", False) or any(
            "Asset" in base.__name__ for base in type(timetable).__mro__
        ):
            raise UnsupportedError(f"the timetable {type(timetable).__name__}")
        if (times := describe_times(timetable, has_start=start is not None)) is None:
            times = {"listed": pintail_slots.listed(timetable, start, end, dag.catchup)}
        schedule |= times
    except (UnsupportedError, pintail_slots.TooManyError) as feature:
        refusals.unsupported(dag, "schedule", str(feature))
    if isinstance(dag.schedule, str) and "cron" in schedule:
        schedule["cron"] = dag.schedule  # A preset reads better than what it stands for.
    return schedule


def describe_times(timetable: Any, has_start: bool) -> dict[str, Any] | None:
    """Give None for a timetable whose slots must be listed."""
    kind = type(timetable)  # A subclass may mean anything.
    if kind is NullTimetable:
        return {}
    if kind is OnceTimetable:
        return {"cron": "@once"}
    if kind.__name__ == "ContinuousTimetable":
        raise UnsupportedError("the schedule @continuous")
    # It only says where a schedule with no start date begins.
    if getattr(timetable, "_run_immediately", False) is not False and not has_start:
        raise UnsupportedError("run_immediately; give the DAG a start_date")
    if getattr(timetable, "_interval", None):
        return None
    interval = {"interval": kind in (CronDataIntervalTimetable, DeltaDataIntervalTimetable)}
    if kind in (CronTriggerTimetable, CronDataIntervalTimetable):
        return {"cron": timetable._expression, **describe_zone(timetable._timezone), **interval}
    if kind in (DeltaTriggerTimetable, DeltaDataIntervalTimetable) and (every := fixed_seconds(timetable._delta)):
        return {"every": every, **interval}
    return None


def fixed_seconds(delta: timedelta | relativedelta) -> float | None:
    if isinstance(delta, timedelta):
        return delta.total_seconds()
    parts = {unit: getattr(delta, unit) for unit in ("days", "hours", "minutes", "seconds", "microseconds")}
    return timedelta(**parts).total_seconds() if relativedelta(**parts) == delta else None


def describe_zone(zone: Any) -> dict[str, Any]:
    offset = zone.utcoffset(None)
    if offset is None:
        return {"timezone": zone.key, "offset": 0}
    return {"timezone": "", "offset": int(offset.total_seconds())}


def bounds(dag: DAG) -> tuple[Any, Any]:
    """Give the dates that bound the schedule, which tasks have a say in."""
    start = min(filter(None, [dag.start_date, *(task.start_date for task in dag.tasks)]), default=None)
    end = dag.end_date
    if all(task.end_date for task in dag.tasks):
        end = max(filter(None, [end, *(task.end_date for task in dag.tasks)]), default=None)
    return start, end


def combinations(condition: Any, neighbours: list[DAG]) -> list[list[dict[str, Any]]]:
    """Spell a condition as lists of assets, any one of which will do."""
    if isinstance(condition, AssetAny):
        return [each for part in condition.objects for each in combinations(part, neighbours)]
    if isinstance(condition, AssetAll):
        parts = [combinations(part, neighbours) for part in condition.objects]
        if math.prod(map(len, parts)) > MOST_COMBINATIONS:
            raise UnsupportedError(f"a condition that over {MOST_COMBINATIONS} combinations of assets meet")
        return [list(itertools.chain(*choice)) for choice in itertools.product(*parts) if choice]
    if isinstance(condition, AssetNameRef):
        name, condition = condition.name, resolved(condition, neighbours)
        if not isinstance(condition, Asset):
            raise UnsupportedError(f"Asset.ref(name={name!r}) to an asset of another file; refer to it by its uri")
    if getattr(condition, "watchers", None):
        raise UnsupportedError("asset watchers; a sensor with the asset as its outlet can stand in")
    if not (described := describe_assets([condition])):
        raise UnsupportedError(f"{type(condition).__name__} as a schedule")
    return [described]


def resolved(thing: Any, dags: list[DAG]) -> Any:
    """Give the outlet of these DAGs that a reference by name stands for, or else the thing itself."""
    if isinstance(thing, AssetNameRef):
        outlets = (outlet for dag in dags for task in dag.tasks for outlet in task.outlets)
        return next((it for it in outlets if isinstance(it, Asset) and it.name == thing.name), thing)
    return thing


def describe_assets(things: list[Any]) -> list[dict[str, Any]]:
    """Describe inlets or outlets. Any that are not assets are only for lineage."""
    described: list[dict[str, Any]] = []
    for it in things:
        if isinstance(it, Asset):
            described.append({"kind": "asset", "name": it.name, "uri": it.uri, "group": it.group, "extra": it.extra})
        elif isinstance(it, AssetAlias):
            described.append({"kind": "alias", "name": it.name, "group": it.group})
        elif isinstance(it, AssetNameRef):
            described.append({"kind": "name_ref", "name": it.name})
        elif isinstance(it, AssetUriRef):
            described.append({"kind": "uri_ref", "uri": it.uri})
    return described
