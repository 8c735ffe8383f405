"""Imports a DAG file as Airflow does, but from text that the caller may hold."""

from __future__ import annotations

import linecache
import os
import sys
from types import ModuleType

from airflow import settings
from airflow.exceptions import AirflowClusterPolicySkipDag
from airflow.sdk import DAG
from airflow.sdk.definitions._internal.contextmanager import DagContext
from airflow.utils.file import get_unique_dag_module_name


def import_roots(project_dir: str, dags_folder: str) -> list[str]:
    """List the folders whose modules a DAG file may import."""
    return [dags_folder, os.path.join(project_dir, "plugins"), project_dir]


def execute(project_dir: str, dags_folder: str, path: str, text: str | None = None) -> list[DAG]:
    """Run the file, and return the DAGs that it makes, unchecked."""
    sys.path.extend(root for root in import_roots(project_dir, dags_folder) if root not in sys.path)
    # Bytecode goes by whole seconds, so it can hide an edit.
    sys.dont_write_bytecode = True
    if text is None:
        with open(path, encoding="utf-8") as file:
            text = file.read()
    text = text.removeprefix("\ufeff")
    # With no time, the entry stands whatever becomes of the file.
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    module = ModuleType(get_unique_dag_module_name(path))
    module.__file__ = path
    sys.modules[module.__name__] = module
    DagContext.current_autoregister_module_name = module.__name__
    try:
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
        found = [value for value in vars(module).values() if isinstance(value, DAG)]
        found += [dag for dag, _ in DagContext.autoregistered_dags]
    finally:
        DagContext.current_autoregister_module_name = None
        DagContext.autoregistered_dags.clear()
    for dag in found:
        dag.fileloc, dag.relative_fileloc = path, os.path.relpath(path, dags_folder)
    return list({id(dag): dag for dag in found}.values())


def admit(dag: DAG) -> bool:
    """Check a DAG and apply the cluster policies. Say whether they keep it."""
    dag.validate()
    dag.check_cycle()
    dag.resolve_template_files()
    try:
        settings.dag_policy(dag)
        for task in dag.tasks:
            settings.task_policy(task)
    except AirflowClusterPolicySkipDag:
        return False
    return True


def load(project_dir: str, dags_folder: str, path: str, text: str | None = None) -> list[DAG]:
    """Return those of a file's DAGs that are fit to run."""
    fit = []
    for dag in execute(project_dir, dags_folder, path, text):
        try:
            if admit(dag):
                fit.append(dag)
        except Exception as error:  # One DAG's fault leaves the others be.
            print(f"The DAG {dag.dag_id} does not load: {error}", file=sys.stderr)
    return fit
