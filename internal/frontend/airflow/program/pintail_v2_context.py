"""What a task could ask of Airflow 2 as it ran, and how to tell that a file does."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import lazy_object_proxy
from airflow.configuration import conf
from airflow.sdk import DAG
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.xcom import XCom
from airflow.sdk.timezone import coerce_datetime
from airflow.timetables.base import DataInterval, TimeRestriction

from pintail_sdk import sdk

OLD_KEY = r"(?:(?:next_|prev_)?execution_date(?:_success)?|(?:next|prev|yesterday|tomorrow)_ds(?:_nodash)?)"
IN_TEMPLATE = re.compile(
    rf"\{{[{{%](?:[^}}]*?[^\w.'\"}}])?(?:dag_run\.|ti\.|task_instance\.)?({OLD_KEY})\b(?!\s*=[^=])"
)
DATABASE_NAMES = ("provide_session", "create_session")


def old_keys(tree: ast.AST, dags: list[DAG]) -> Iterator[str]:
    """Find keys of the context that a file reads, does not supply itself, and would not get from Airflow 3."""
    supplied = set(supplied_names(tree))
    for dag in dags:
        supplied |= set(dag.user_defined_macros or ())
    found = [name for node in ast.walk(tree) if (name := key_read_by(node)) and re.fullmatch(OLD_KEY, name)]
    yield from (name for name in found if name not in supplied)
    for task in (task for dag in dags for task in dag.tasks):
        fields = getattr(task, "partial_kwargs", None) or vars(task)
        text = " ".join(str(fields.get(name) or "") for name in task.template_fields)
        yield from (name for name in IN_TEMPLATE.findall(text) if name not in (task.dag.user_defined_macros or ()))
        code = getattr(fields.get("python_callable"), "__code__", None)
        if code and not fields.get("op_args") and not task.operator_name.startswith("@"):
            wanted = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            yield from (name for name in wanted if re.fullmatch(OLD_KEY, name) and name not in supplied)


def supplied_names(tree: ast.AST) -> Iterator[Any]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            for keyword in node.keywords:
                if keyword.arg in ("op_kwargs", "default_args") or getattr(node.func, "id", "") == "dict":
                    yield from (inner.value for inner in ast.walk(keyword) if isinstance(inner, ast.Constant))
                yield keyword.arg


def key_read_by(node: ast.AST) -> str:
    """Give the key in context["key"], kwargs.get("key") or dag_run.key."""
    if isinstance(node, ast.Subscript):
        owner, key = node.value, node.slice
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get" and node.args:
        owner, key = node.func.value, node.args[0]
    elif isinstance(node, ast.Attribute) and node.attr == "execution_date":
        return node.attr if re.search(r"\b(dag_run|ti|task_instance)\W*$", ast.unparse(node.value)) else ""
    else:
        return ""
    is_context = re.fullmatch(r"_?(context|ctx|kwargs)|get_current_context\(\)", ast.unparse(owner))
    return str(key.value) if is_context and isinstance(key, ast.Constant) else ""


def database_use(tree: ast.AST) -> tuple[str, int] | None:
    """Find where a file opens Airflow's own database."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in DATABASE_NAMES and imports_from_airflow(tree, node.id):
            return node.id, node.lineno
        if isinstance(node, ast.Attribute) and ast.unparse(node) in ("settings.Session", "airflow.settings.Session"):
            return "settings.Session", node.lineno
    return None


def imports_from_airflow(tree: ast.AST, name: str) -> bool:
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return any(str(node.module).startswith("airflow") and name in [it.name for it in node.names] for node in imports)


def install(ti: Any) -> None:
    """Add the old keys to a task's context, and the old attributes to what is in it."""
    context, dag = ti.get_template_context(), ti.task.dag
    timetable = sdk.schedulable(dag.timetable)
    run, date = context["dag_run"], context["logical_date"]
    following = previous = date
    if run.run_type != "manual":
        interval = DataInterval(context["data_interval_start"], context["data_interval_end"])
        following = next_date(timetable, interval)
        previous = timetable._get_prev(date) if hasattr(timetable, "_skip_to_latest") else None
    context.update(execution_date=date, next_execution_date=following, prev_execution_date=previous)
    days = {"next": following, "prev": previous, "yesterday": date - timedelta(1), "tomorrow": date + timedelta(1)}
    for name, day in days.items():
        context[f"{name}_ds"] = day and day.strftime("%Y-%m-%d")
        context[f"{name}_ds_nodash"] = day and day.strftime("%Y%m%d")
    context.update(conf=conf, test_mode=False, triggering_dataset_events=context["triggering_asset_events"])
    context["prev_execution_date_success"] = lazy_object_proxy.Proxy(
        lambda: coerce_datetime(getattr(ti.get_previous_dagrun("success"), "logical_date", None))
    )
    type(run).execution_date = property(lambda run: coerce_datetime(run.logical_date))
    type(run).external_trigger = property(lambda run: run.run_type == "manual")
    type(ti).execution_date = property(lambda _: date)
    type(ti).xcom_pull = pulling_as_before(type(ti).xcom_pull)
    DAG.schedule_interval = property(lambda dag: dag.schedule)


def next_date(timetable: Any, interval: DataInterval) -> Any:
    anywhen = TimeRestriction(None, None, catchup=True)
    info = timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=anywhen)
    return info and coerce_datetime(info.logical_date)


def pulling_as_before(pull: Any) -> Any:
    def xcom_pull(
        ti: Any,
        task_ids: Any = None,
        dag_id: str | None = None,
        key: str | None = XCom.XCOM_RETURN_KEY,
        include_prior_dates: bool = False,
        **rest: Any,
    ) -> Any:
        """With no task, or no key, give the latest XCom that has any. Leave out tasks that have pushed nothing."""
        if "map_indexes" in rest and (rest["map_indexes"] is not None or "default" in rest):
            return pull(ti, task_ids, dag_id, key, include_prior_dates, **rest)
        place = {"dag_id": dag_id or ti.dag_id, "run_id": rest.get("run_id") or ti.run_id}

        def latest(task_id: str | None) -> tuple[list[Any], bool]:
            wanted = place | {"task_id": task_id, "key": key, "include_prior_dates": include_prior_dates}
            if not (found := task_runner.SUPERVISOR_COMMS.tell("PintailLatestXCom", **wanted).value):
                return [], False
            if found.pop("map_index") < 0:
                return [XCom.get_one(dag_id=place["dag_id"], **found)], False
            return XCom.get_all(dag_id=place["dag_id"], **found), True

        if task_ids is not None and not isinstance(task_ids, str):
            return [value for task_id in task_ids for value in latest(task_id)[0]]
        values, is_mapped = latest(task_ids)
        return values if is_mapped else next(iter(values), rest.get("default"))

    return xcom_pull
