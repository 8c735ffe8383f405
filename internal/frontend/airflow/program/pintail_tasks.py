"""Describes a DAG's tasks and groups, in the form of definition.go."""

from __future__ import annotations

import inspect
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

from airflow.sdk import DAG, XComArg
from airflow.sdk.definitions._internal.expandinput import DictOfListsExpandInput
from airflow.sdk.definitions._internal.types import ArgNotSet
from airflow.sdk.definitions.mappedoperator import MappedOperator
from airflow.sdk.definitions.taskgroup import MappedTaskGroup
from airflow.sdk.definitions.xcom_arg import ConcatXComArg, MapXComArg, PlainXComArg, ZipXComArg

from pintail_fields import most_at_once, refuse_task_fields, seconds
from pintail_lines import Refusals
from pintail_schedule import bounds, describe_assets, resolved

WEIGHT_RULES = {
    f"airflow.task.priority_strategy._{rule.title()}PriorityWeightStrategy": rule
    for rule in ("absolute", "downstream", "upstream")
}


def describe_tasks(dag: DAG, neighbours: list[DAG], refusals: Refusals) -> dict[str, Any]:
    counted: set[str] = set()
    groups = {
        group_id: {
            "tasks": [task.task_id for task in group.iter_tasks()],
            "expand": expansion(group._expand_input, counted) if isinstance(group, MappedTaskGroup) else None,
        }
        for group_id, group in dag.task_group.get_task_group_dict().items()
        if group_id
    }
    weights = priority_weights(dag, refusals)
    has_setups = any(task.is_setup for task in dag.tasks)
    start, end = bounds(dag)
    tasks = []
    for task in dag.tasks:
        refuse_task_fields(task, refusals)
        described = describe_task(task, refusals) | {"priority_weight": weights[task.task_id]}
        described["inlets"] = describe_assets([resolved(inlet, neighbours) for inlet in task.inlets])
        if task.start_date and task.start_date > start:
            described["start"] = task.start_date.isoformat()
        if task.end_date and task.end_date != end:
            described["end"] = task.end_date.isoformat()
        if isinstance(task, MappedOperator):
            described["expand"] = expansion(task._get_specified_expand_input(), counted)
        tasks.append(described | (describe_setups(task) if has_setups else {}))
    for described in tasks:
        described["feeds"] = described["task_id"] in counted
    return {"tasks": tasks, "groups": groups}


def describe_task(task: Any, refusals: Refusals) -> dict[str, Any]:
    mapped_groups = [group.group_id for group in task.iter_mapped_task_groups()]
    if len(mapped_groups) + isinstance(task, MappedOperator) > 1:
        refusals.unsupported(task, "", "mapping inside a mapped task group")
    if any(outlet["kind"] == "name_ref" for outlet in describe_assets(task.outlets)):
        refusals.unsupported(task, "outlets", "Asset.ref(name=…) as an outlet", "refer to the asset by its uri")
    does_more = task.has_on_execute_callback or task.has_on_success_callback or task.outlets or task.inlets
    return {
        "task_id": task.task_id,
        "line": refusals.lines.of(task),
        "class": task.operator_name,
        "empty": bool(task.inherits_from_empty_operator and not does_more),
        "groups": groups_around(task),
        "mapped_group": mapped_groups[0] if mapped_groups else "",
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": getattr(task.trigger_rule, "value", task.trigger_rule),
        "retries": max(int(task.retries or 0), 0),
        "retry_delay": seconds(task.retry_delay),
        "retry_exponential_backoff": bool(task.retry_exponential_backoff),
        "max_retry_delay": seconds(task.max_retry_delay),
        "execution_timeout": seconds(task.execution_timeout),
        "depends_on_past": bool(task.depends_on_past),
        "ignore_first_depends_on_past": bool(task.ignore_first_depends_on_past),
        "wait_for_downstream": bool(task.wait_for_downstream),
        "pool": task.pool,
        "pool_slots": int(task.pool_slots),
        "max_active": limit_across_runs(task, refusals),
        "queue": task.queue,
        "doc_md": docs_of(task),
        "is_setup": bool(task.is_setup),
        "is_teardown": bool(task.is_teardown),
        "incidental": bool(task.is_teardown and not task.on_failure_fail_dagrun),
        "outlets": describe_assets(task.outlets),
    }


def groups_around(task: Any) -> list[str]:
    ids: list[str] = []
    group = task.task_group
    while group is not None and group.group_id:
        ids.insert(0, group.group_id)
        group = group.parent_group
    return ids


def limit_across_runs(task: Any, refusals: Refusals) -> int:
    """Give max_active_tis_per_dag, or 0 if it could hold nothing back."""
    limit = task.max_active_tis_per_dag
    if limit is None or limit >= most_at_once(task) * task.dag.max_active_runs:
        return 0
    if limit < 1 or task.pool != "default_pool":
        feature = "max_active_tis_per_dag " + ("below 1" if limit < 1 else "together with a pool")
        refusals.unsupported(task, "max_active_tis_per_dag", feature)
    return int(limit)


def docs_of(task: Any) -> str:
    parts = [inspect.cleandoc(str(text)) for text in (task.doc_md, task.doc, task.doc_rst) if text]
    parts += [f"```{kind}\n{text}\n```" for kind, text in (("json", task.doc_json), ("yaml", task.doc_yaml)) if text]
    return "\n\n".join(parts)


def describe_setups(task: Any) -> dict[str, list[str]]:
    around = list(task.get_upstreams_only_setups_and_teardowns())
    setups = {other.task_id for other in around if other.is_setup} - task.upstream_task_ids
    teardowns = {other.task_id for other in around if other.is_teardown}
    if task.is_setup:
        teardowns |= {other.task_id for other in task.downstream_list if other.is_teardown}
    return {"setups": [] if task.is_teardown else sorted(setups), "teardowns": sorted(teardowns)}


def priority_weights(dag: DAG, refusals: Refusals) -> dict[str, int]:
    """Apply the weight rules. Sets of tasks are bits, as walking from each task takes quadratic time."""
    bit = {task_id: 1 << index for index, task_id in enumerate(dag.task_dict)}
    by_weight: dict[int, int] = defaultdict(int)
    for task in dag.tasks:
        by_weight[int(task.priority_weight)] |= bit[task.task_id]
    reached = {"absolute": bit}
    for rule in ("upstream", "downstream"):
        edges = {task.task_id: getattr(task, f"{rule}_task_ids") for task in dag.tasks}
        reach = reached[rule] = dict(bit)
        for task_id in TopologicalSorter(edges).static_order():
            for other in edges[task_id]:
                reach[task_id] |= reach[other]
    weights = {}
    for task in dag.tasks:
        kind = type(task.weight_rule)
        known = WEIGHT_RULES.get(f"{kind.__module__}.{kind.__name__}")
        if isinstance(task.weight_rule, str):  # From Airflow 3.2, it stays a name.
            known = next((rule for rule in reached if rule == task.weight_rule), None)
        if not known:
            refusals.unsupported(task, "weight_rule", f"the custom weight rule {kind.__name__}")
        tasks = reached[known or "absolute"][task.task_id]
        total = sum(weight * (tasks & those).bit_count() for weight, those in by_weight.items())
        weights[task.task_id] = max(-(2**31), min(total, 2**31 - 1))
    return weights


def expansion(expand_input: Any, counted: set[str]) -> dict[str, Any]:
    if isinstance(expand_input, DictOfListsExpandInput):
        return {"kind": "product", "of": [length(value, counted) for value in expand_input.value.values()]}
    return length(expand_input.value, counted)


def length(value: Any, counted: set[str]) -> dict[str, Any]:
    """Say how long a value will be, and add the tasks that decide it to counted."""
    if not isinstance(value, XComArg):
        return {"kind": "literal", "count": len(value)}
    if isinstance(value, PlainXComArg):
        counted.add(value.operator.task_id)
        return {"kind": "xcom", "task_id": value.operator.task_id}
    if isinstance(value, MapXComArg):
        return length(value.arg, counted)
    if isinstance(value, ZipXComArg):
        kind = "min" if isinstance(value.fillvalue, ArgNotSet) else "max"
    elif isinstance(value, ConcatXComArg):
        kind = "sum"
    else:
        raise TypeError(f"Pintail does not support mapping over a {type(value).__name__}")
    return {"kind": kind, "of": [length(part, counted) for part in value.args]}
