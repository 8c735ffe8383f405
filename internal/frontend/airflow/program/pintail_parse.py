"""Describes the DAGs of one file, in the form of definition.go."""

from __future__ import annotations

import ast
import faulthandler
import inspect
import json
import os
import re
import traceback
from collections import Counter
from typing import Any, NoReturn

from airflow import settings
from airflow.configuration import AIRFLOW_CONFIG, conf
from airflow.sdk import DAG
from jsonschema import FormatChecker

import pintail_child
import pintail_dagfile
import pintail_notes
import pintail_v2
import pintail_v2_context
from pintail_fields import refuse_dag_fields, seconds
from pintail_inputs import Inputs
from pintail_lines import Lines, Refusals
from pintail_schedule import describe_schedule
from pintail_tasks import describe_tasks

STDERR = 2


def main(request: dict[str, Any]) -> dict[str, Any]:
    project, folder, path = pintail_child.project, settings.DAGS_FOLDER, request["path"]
    pintail_child.enter_project()
    lines = Lines(path, request["text"])
    inputs = Inputs(project, request["home"])
    inputs.note("file", os.path.join(project, "airflow.cfg"))
    inputs.note("file", os.path.join(project, "config", "airflow_local_settings.py"))
    if not AIRFLOW_CONFIG.startswith(request["home"] + os.sep):
        inputs.note("file", AIRFLOW_CONFIG)
    leave_a_trace()
    try:
        with inputs.watching():
            if (limit := settings.get_dagbag_import_timeout(path)) > 0:
                # Unlike an alarm, this cannot be caught, and stops native code too.
                faulthandler.dump_traceback_later(limit, exit=True, file=STDERR)
            pintail_child.load_plugins()
            pintail_v2.used.clear()  # A plugin's names say nothing of this file.
            dags = pintail_dagfile.execute(project, folder, path, request["text"])
            paused = conf.getboolean("core", "dags_are_paused_at_creation")
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and error.name:
            inputs.note_module(error.name, pintail_dagfile.import_roots(project, folder))
        return {"failure": explain(error, path, inputs), "inputs": inputs.listed()}
    finally:
        faulthandler.cancel_dump_traceback_later()
    dags.sort(key=lambda dag: (lines.of(dag), dag.dag_id))
    uses = Counter(dag.dag_id for dag in dags)
    tree = ast.parse(request["text"].removeprefix("\ufeff"))
    version, reason = version_of(tree, dags, request)
    notes = pintail_notes.about_project(project, pintail_child.wants_remote_logging)
    described = []
    for dag in dags:
        refusals = Refusals(lines)
        definition: dict[str, Any] = {"dag_id": dag.dag_id, "line": lines.of(dag), "refusals": refusals.found}
        if uses[dag.dag_id] > 1:
            refusals.add(dag, "dag_id", "the file has another DAG with this id")
        definition |= {"airflow_version": version, "version_reason": reason, "notes": notes}
        try:
            if version == 2:
                pintail_v2.adapt(dag)
                if use := pintail_v2_context.database_use(tree):
                    message = f"Pintail does not support opening Airflow's database, as {use[0]} does"
                    refusals.found.append({"line": use[1], "message": message})
            if not pintail_dagfile.admit(dag):
                continue
            details = describe(dag, dags, paused, refusals)
            if renew := details["schedule"].get("listed", {}).pop("renew", None):
                inputs.note("deadline", renew)
            definition |= json.loads(json.dumps(details, default=str, allow_nan=False))
        except Exception as error:  # One DAG's fault leaves the others be.
            refusals.add(dag, "", f"{type(error).__name__}: {error}")
        described.append(definition)
    return {"dags": described, "inputs": inputs.listed()}


def version_of(tree: ast.AST, dags: list[DAG], request: dict[str, Any]) -> tuple[int, str]:
    """Say which Airflow's meaning a file gets, and why."""
    if request["version"]:
        return request["version"], "airflow_version says so"
    names = pintail_v2.used
    if not names and not re.search(r"\bairflow\.sdk\b", request["text"]):
        for dag in dags:
            dag.resolve_template_files()
        names = list(pintail_v2_context.old_keys(tree, dags))
    return (2, f"it uses {names[0]}") if names else (3, "")


def leave_a_trace() -> None:
    """Have a crash, or an exit that raises nothing, print where it happened."""
    faulthandler.enable(file=STDERR)
    leave, pid = os._exit, os.getpid()

    def traced(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(file=STDERR)
        leave(status)

    os._exit = traced


def explain(error: BaseException, path: str, inputs: Inputs) -> dict[str, Any]:
    """Place an error in the DAG file, and name the project's module that raised it, if one did."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        message = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        message = f"the file exits when it is imported, with {error.code!r}"
    elif isinstance(error, NotImplementedError) and str(error).startswith("Pintail"):
        message = str(error)
    elif getattr(error, "name", "") == "astro" or any(f"{os.sep}astro{os.sep}" in str(file) for file, _ in places):
        message += '; the Astro SDK does not run on Airflow 3. See "The Astro SDK in YAML" in docs/airflow.md'
    elif "Unknown priority strategy" in message:
        message = f"Pintail does not support a custom weight_rule: {error}"
    own = [(file, line) for file, line in places if file == path or inputs.is_the_projects(file)]
    if own and own[-1][0] != path:
        message += f" (in {os.path.relpath(own[-1][0], inputs.project)}, line {own[-1][1]})"
    return {"line": next((line for file, line in reversed(own) if file == path), 0), "message": message}


def describe(dag: DAG, neighbours: list[DAG], paused: bool, refusals: Refusals) -> dict[str, Any]:
    refuse_dag_fields(dag, refusals)
    return {
        "description": dag.description,
        "doc_md": inspect.cleandoc(dag.doc_md or ""),
        "tags": sorted(dag.tags),
        "paused": paused if dag.is_paused_upon_creation is None else bool(dag.is_paused_upon_creation),
        "max_active_runs": int(dag.max_active_runs),
        "max_active_tasks": int(dag.max_active_tasks),
        "fail_fast": bool(dag.fail_fast),
        "max_consecutive_failed_dag_runs": int(dag.max_consecutive_failed_dag_runs or 0),
        "dagrun_timeout": seconds(dag.dagrun_timeout),
        "schedule": describe_schedule(dag, neighbours, refusals),
        "params": {name: describe_param(dag.params.get_param(name)) for name in dag.params},
        "has_on_success_callback": bool(dag.on_success_callback),
        "has_on_failure_callback": bool(dag.on_failure_callback),
        **describe_tasks(dag, neighbours, refusals),
    }


def describe_param(param: Any) -> dict[str, Any]:
    """Give a JSON Schema. A default that it refuses is left out, so that a run must give a value."""
    schema = dict(param.schema)
    if description := param.description or schema.get("description_md"):
        schema["description"] = description
    if schema.get("format") == "time" and FormatChecker().conforms("12:00:00", "time"):
        del schema["format"]  # The standard's format needs an offset, and Airflow's has none.
        schema.setdefault("pattern", r"^([01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d$")
    try:
        schema["default"] = param.resolve()
    except Exception:
        schema.pop("default", None)
    return schema
