"""Accounts for each field of Airflow's serialised DAG and operator.

A field is honoured, or harmless, or else refused if it is set. So one that
a later Airflow adds is refused until it has been thought about.
"""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from airflow.configuration import conf
from airflow.sdk import DAG, BaseOperator

from pintail_lines import Refusals


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


DAG_FIELDS = names(
    # Pintail's scheduler acts on these,
    "dag_id description doc_md tags timetable timezone start_date end_date catchup max_active_runs max_active_tasks "
    "dagrun_timeout is_paused_upon_creation params task_group has_on_success_callback has_on_failure_callback "
    "fail_fast max_consecutive_failed_dag_runs "
    # the SDK on these,
    "default_args render_template_as_native_obj fileloc relative_fileloc "
    # and these change no run.
    "dag_display_name owner_links edge_info disable_bundle_versioning"
)

TASK_FIELDS = names(
    # Pintail's scheduler acts on these,
    "task_id task_type downstream_task_ids trigger_rule retries retry_delay retry_exponential_backoff max_retry_delay "
    "execution_timeout depends_on_past ignore_first_depends_on_past pool pool_slots queue priority_weight weight_rule "
    "is_setup is_teardown on_failure_fail_dagrun inlets outlets _needs_expansion doc doc_md doc_rst doc_json doc_yaml "
    "start_date end_date wait_for_downstream "
    # the SDK on these,
    "params do_xcom_push multiple_outputs email email_on_failure email_on_retry template_fields template_ext "
    "allow_nested_operators _pre_execute_hook _post_execute_hook _logger_name _log_config_logger_name "
    "has_on_execute_callback has_on_success_callback has_on_failure_callback has_on_retry_callback "
    "has_on_skipped_callback "
    # these change no run under Airflow's LocalExecutor either,
    "owner ui_color ui_fgcolor _task_display_name template_fields_renderers map_index_template resources "
    "executor_config start_from_trigger start_trigger_args "
    # and these are refused where they make a difference.
    "executor max_active_tis_per_dag max_active_tis_per_dagrun wait_for_past_depends_before_skipping"
)

ADVICE = {
    "access_control": "roles here hold for every DAG",
    "deadline": "dagrun_timeout and on_failure_callback can stand in",
    "run_as_user": "tasks run as the user who runs Pintail",
}


def seconds(duration: timedelta | float | None) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else float(duration or 0)


def refuse_unknown(thing: Any, fields: frozenset[str], refusals: Refusals) -> None:
    for field in sorted(fields):
        if getattr(thing, field, None):
            refusals.unsupported(thing, field, advice=ADVICE.get(field, ""))


def refuse_dag_fields(dag: DAG, refusals: Refusals) -> None:
    refuse_unknown(dag, frozenset(DAG.get_serialized_fields()) - DAG_FIELDS, refusals)
    for limit in ("max_active_runs", "max_active_tasks"):
        if getattr(dag, limit) < 1:
            refusals.unsupported(dag, limit, f"{limit} below 1", "pause the DAG instead")
    if conf.get("core", "default_impersonation", fallback=""):
        refusals.unsupported(dag, "", "the setting default_impersonation", ADVICE["run_as_user"])


def refuse_task_fields(task: Any, refusals: Refusals) -> None:
    refuse_unknown(task, BaseOperator.get_serialized_fields() - TASK_FIELDS, refusals)
    if task.executor and not task.executor.endswith("LocalExecutor"):
        refusals.unsupported(task, "executor", f"the executor {task.executor}", "a queue sends a task to other workers")
    if task.depends_on_past and task.wait_for_past_depends_before_skipping:
        refusals.unsupported(task, "wait_for_past_depends_before_skipping")
    if (limit := task.max_active_tis_per_dagrun) is not None and limit < most_at_once(task):
        refusals.unsupported(task, "max_active_tis_per_dagrun", advice="use max_active_tis_per_dag, or a pool")
    kind = getattr(task, "operator_class", None)
    kind = kind if isinstance(kind, type) else type(task)
    if any(base.__name__ == "HITLOperator" for base in kind.__mro__):
        refusals.unsupported(task, "", f"human-in-the-loop operators such as {kind.__name__}")


def most_at_once(task: Any) -> int:
    """Say how many instances of a task one run could have going."""
    return int(task.dag.max_active_tasks) if task.get_needs_expansion() else 1
