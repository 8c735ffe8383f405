"""Loads files that were written for Airflow 2, and gives their DAGs the meaning that they had there."""

from __future__ import annotations

import configparser
import importlib
import os
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from airflow.configuration import AIRFLOW_CONFIG, conf
from airflow.sdk import DAG, BaseOperator, TriggerRule, timezone
from airflow.sdk.bases.decorator import DecoratedOperator
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from dateutil.relativedelta import relativedelta

import pintail_v2_imports

# Arguments by their old names. None stands for one that changed nothing about a run.
DAG_ARGUMENTS = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "default_view": None,
    "orientation": None,
    "full_filepath": None,
}
TASK_ARGUMENTS = {
    "provide_context": None,
    "use_dill": "serializer",
    "task_concurrency": "max_active_tis_per_dag",
    "execution_date": "logical_date",
    "use_task_execution_date": "use_task_logical_date",
    "use_task_execution_day": "use_task_logical_date",
}
TRIGGER_RULES = {"dummy": "always", "none_failed_or_skipped": "none_failed_min_one_success"}

# The names that only Airflow 2 has, in the order in which the file used them.
used: list[str] = []
# The arguments that each DAG was given, by its identity.
given: dict[int, set[str]] = {}


def install() -> None:
    pintail_v2_imports.install(used.append)
    importlib.import_module("airflow.utils.dates").__dict__["days_ago"] = days_ago
    importlib.import_module("airflow.utils.decorators").__dict__["apply_defaults"] = apply_defaults
    for rule in TRIGGER_RULES:
        for kind in TriggerRule, importlib.import_module("airflow.utils.trigger_rule").TriggerRule:
            setattr(kind, rule.upper(), rule)
    DAG.__init__ = taking_old_arguments(DAG.__init__)
    BaseOperator._hook_apply_defaults = lambda task, *args, **kwargs: (args, rename_task_arguments(task, kwargs))
    hook = DecoratedOperator._hook_apply_defaults
    DecoratedOperator._hook_apply_defaults = lambda task, **kwargs: hook(task, **rename_task_arguments(task, kwargs))


def days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    used.append("days_ago")
    today: datetime = timezone.utcnow().replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
    return today - timedelta(days=n)


def apply_defaults(init: Callable[..., None]) -> Callable[..., None]:
    used.append("apply_defaults")
    return init  # Every operator's class does this now.


def taking_old_arguments(init: Callable[..., None]) -> Callable[..., None]:
    def wrapper(dag: DAG, *args: Any, **kwargs: Any) -> None:
        if len(args) > 1:
            used.append("arguments of DAG by position")
            args, kwargs = args[:1], kwargs | dict(zip(("description", "schedule"), args[1:], strict=True))
        for old in [old for old in DAG_ARGUMENTS if old in kwargs]:
            used.append(old)
            value, new = kwargs.pop(old), DAG_ARGUMENTS[old]
            if new and (value is not None or old == "schedule_interval"):
                kwargs.setdefault(new, value)
        if kwargs.get("default_args", {}) is None:
            del kwargs["default_args"]
        given[id(dag)] = set(kwargs)
        init(dag, *args, **kwargs)

    return wrapper


def rename_task_arguments(task: BaseOperator, kwargs: dict[str, Any]) -> dict[str, Any]:
    if (limit := kwargs.get("default_args", {}).get("task_concurrency")) and used:
        kwargs.setdefault("max_active_tis_per_dag", limit)
    for old in TASK_ARGUMENTS.keys() & kwargs.keys():
        new, known = TASK_ARGUMENTS[old], parameters_of(type(task))
        if old not in known and (new is None or new in known):
            used.append(old)
            value = kwargs.pop(old)
            if new and value:
                kwargs[new] = "dill" if old == "use_dill" else value
    if (rule := kwargs.get("trigger_rule")) in TRIGGER_RULES:
        used.append(rule)
        kwargs["trigger_rule"] = TRIGGER_RULES[rule]
    return kwargs


def parameters_of(kind: type) -> set[str]:
    inits = [vars(base).get("__init__") for base in kind.__mro__]
    return {name for init in inits for name in getattr(init, "_BaseOperatorMeta__param_names", ())}


def adapt(dag: DAG) -> None:
    """Give a DAG Airflow 2's defaults and timetables."""
    arguments = given.get(id(dag), set())
    has_start = bool(dag.start_date or any(task.start_date for task in dag.tasks))
    if "schedule" not in arguments and has_start:
        object.__setattr__(dag, "schedule", timedelta(days=1))
    if isinstance(dag.schedule, timedelta | relativedelta):
        dag.timetable = DeltaDataIntervalTimetable(dag.schedule)
    elif isinstance(dag.schedule, str) and dag.schedule not in ("@once", "@continuous"):
        dag.timetable = CronDataIntervalTimetable(dag.schedule, dag.timezone)
    if "catchup" not in arguments and has_start and not is_configured("scheduler", "catchup_by_default"):
        object.__setattr__(dag, "catchup", True)


def is_configured(section: str, key: str) -> bool:
    """Say whether the user has given a setting. The file that Airflow writes in Pintail's home does not count."""
    if f"AIRFLOW__{section}__{key}".upper() in os.environ:
        return True
    is_users = os.path.basename(AIRFLOW_CONFIG) != "defaults.cfg"
    return is_users and configparser.RawConfigParser.has_option(conf, section, key)
