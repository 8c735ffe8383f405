"""Runs one attempt at a task, or a DAG's callbacks, with the SDK's task runner."""

from __future__ import annotations

import functools
import getpass
import linecache
import os
import sys
from typing import Any
from urllib.parse import quote, urlencode

import pintail_call
import pintail_turns
import structlog
from airflow import settings
from airflow.configuration import conf
from airflow.dag_processing.bundles.local import LocalDagBundle
from airflow.exceptions import AirflowException
from airflow.sdk import DAG, task
from airflow.sdk.api.datamodels._generated import TaskInstanceState
from airflow.sdk.definitions._internal.dag_parsing_context import _airflow_parsing_context_manager
from airflow.sdk.execution_time import task_runner
from airflow.sdk.execution_time.comms import DeferTask, TaskState
from airflow.sdk.timezone import coerce_datetime

import pintail_child
import pintail_dagfile
import pintail_duckdb
import pintail_logs
import pintail_shared
import pintail_triggers
import pintail_v2
import pintail_v2_context
from pintail_sdk import sdk

log = structlog.get_logger(logger_name="task")

# The DAG that this process had when it was forked from a copy, and what its import depended on.
shared: tuple[DAG, pintail_shared.Import] | None = None


def warm() -> None:
    """Has the SDK fill its caches, such as that of the providers' decorators."""
    with DAG("warm", auto_register=False) as dag:
        task(task_id="second")(lambda value: None)(task(task_id="first")(lambda: None)())
    dag.get_template_env().from_string("{{ 1 }}").render()
    sdk.serde.deserialize(sdk.serde.serialize([1]))
    task_runner.RuntimeTaskInstance.log_url = property(log_url)


def log_url(ti: Any) -> str:
    base = conf.get("api", "base_url", fallback="") or "http://localhost:8080"
    return f"{base.rstrip('/')}/dags/{quote(ti.dag_id)}/runs/{quote(ti.run_id)}?{urlencode({'task': ti.task_id})}"


def main(request: dict[str, Any]) -> dict[str, Any]:
    details = task_runner.SUPERVISOR_COMMS.tell("PintailStart")
    pintail_turns.install(request["turns"])
    os.environ["PINTAIL_NEW_POOLS"] = request["new_pools"]
    try:
        if request.get("deferral"):
            use_stored_texts()  # The trigger may be the project's own.
            pintail_triggers.wait(request["deferral"], request["slice"], details)
        ti = instance(shared_dag(details, request), details, request)
        if "reason" in request:
            return call_back(ti, request)
        return mourn(ti, request["died"]) if "died" in request else run(ti)
    except Exception as error:
        print(pintail_logs.format_error(error))
        return pintail_logs.describe(error)


@functools.cache
def use_stored_texts() -> dict[str, str]:
    """Has imports, tracebacks and inspect see the files as they were when the run began."""
    pintail_child.enter_project()
    sources: dict[str, str] = task_runner.SUPERVISOR_COMMS.tell("PintailSources").value
    for name, text in sources.items():
        path = os.path.join(pintail_child.project, name)
        pintail_call.FreshLoader.texts[path] = text
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    return sources


def shared_dag(details: Any, request: dict[str, Any]) -> DAG:
    """Gives the DAG as importing its file now would."""
    global shared
    if shared and shared[1].holds():
        return shared[0]
    for module in pintail_call.FreshLoader.loaded if shared else ():
        sys.modules.pop(module.__name__, None)
    sources, inputs = use_stored_texts(), pintail_shared.Import()
    with inputs.watching(), _airflow_parsing_context_manager(dag_id=details.ti.dag_id, task_id=details.ti.task_id):
        if not shared:
            pintail_child.load_plugins()
        dag = load(request, sources, details.ti.dag_id)
    is_for_one_task = any("get_parsing_context" in text and ".task_id" in text for text in sources.values())
    if request["share"] and inputs.is_repeatable and not is_for_one_task and not request.get("deferral"):
        shared = dag, inputs
        pintail_child.share()
    return dag


def load(request: dict[str, Any], sources: dict[str, str], dag_id: str) -> DAG:
    path = os.path.join(pintail_child.project, request["file"])
    for dag in pintail_dagfile.execute(pintail_child.project, settings.DAGS_FOLDER, path, sources[request["file"]]):
        if dag.dag_id == dag_id:
            if request["version"] == 2:
                pintail_v2.adapt(dag)
            if pintail_dagfile.admit(dag):
                return dag
    raise LookupError(f"the file no longer makes the DAG {dag_id}")


def instance(dag: DAG, details: Any, request: dict[str, Any]) -> Any:
    run = details.ti_context.dag_run
    if request["listed"] and run.run_type == "manual" and run.data_interval_start == run.data_interval_end:
        interval = sdk.schedulable(dag.timetable).infer_manual_data_interval(
            run_after=coerce_datetime(run.logical_date)
        )
        run.data_interval_start, run.data_interval_end = interval
    ti = task_runner.RuntimeTaskInstance.model_construct(
        **details.ti.model_dump(exclude_unset=True),
        task=dag.get_task(details.ti.task_id),
        bundle_instance=LocalDagBundle(name=details.bundle_info.name),
        _ti_context_from_server=details.ti_context,
        max_tries=details.ti_context.max_tries,
        start_date=details.start_date,
        state=TaskInstanceState.RUNNING,
    )
    if request["version"] == 2:
        pintail_v2_context.install(ti)
    return ti


def run(ti: Any) -> dict[str, Any]:
    pintail_duckdb.prepare(ti.task)
    if getattr(ti.task, "run_as_user", None) not in (None, "", getpass.getuser()):
        raise NotImplementedError("run_as_user is not supported")
    try:
        sdk.get_listener_manager().hook.on_starting(component=task_runner.TaskRunnerMarker())
    except Exception:
        log.exception("A listener failed")
    context = ti.get_template_context()
    state, message, error = task_runner.run(ti, context, log)
    context["exception"] = error
    try:
        task_runner.finalize(ti, state, context, log, error)
    except Exception:  # Such as an email that cannot be sent.
        log.exception("The task has ended, but what follows it failed")
    if isinstance(message, DeferTask):
        return pintail_triggers.times(message)
    if error is None and isinstance(message, TaskState) and state == TaskInstanceState.FAILED:
        return {"error": f"the run of {ti.task.trigger_dag_id} exists already, or has ended in one of failed_states"}
    return {} if error is None else pintail_logs.describe(error)


def mourn(ti: Any, cause: str) -> dict[str, Any]:
    """Runs the callbacks of a task whose process has died, as Airflow's scheduler would."""
    ti.state = TaskInstanceState.UP_FOR_RETRY if ti._ti_context_from_server.should_retry else TaskInstanceState.FAILED
    context = ti.get_template_context()
    context["exception"] = error = AirflowException(cause)
    task_runner.finalize(ti, ti.state, context, log, error)
    return {}


def call_back(ti: Any, request: dict[str, Any]) -> dict[str, Any]:
    dag, report = ti.task.dag, {}
    ti.state = TaskInstanceState(request["state"]) if request["state"] else None
    context = ti.get_template_context()
    context["reason"] = request["reason"]
    callbacks = dag.on_success_callback if request["reason"] == "success" else dag.on_failure_callback
    for callback in callbacks if isinstance(callbacks, list) else [callbacks]:
        try:
            callback(context)
        except Exception as error:
            log.exception("A callback of the DAG failed")
            report = pintail_logs.describe(error)
    return report
