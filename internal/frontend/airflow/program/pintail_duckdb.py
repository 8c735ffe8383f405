"""Has the DuckDB provider's operator run in memory when nothing names a database for it, as in Airflow."""

from __future__ import annotations

import os
from typing import Any

import pintail_turns

DEFAULT = "duckdb_default"


def prepare(task: Any) -> None:
    """Hides the duckdb_default that Pintail makes up from such a task. One that the project defines still counts."""
    kind = getattr(task, "operator_class", type(task))
    if not any(base.__module__.startswith("airflow.providers.duckdb.") for base in getattr(kind, "__mro__", ())):
        return
    given = getattr(task, "partial_kwargs", None) or getattr(task, "_BaseOperator__init_kwargs", {})
    if DEFAULT not in (given.get("conn_id"), given.get("duckdb_conn_id")) and pintail_turns.is_built_in(DEFAULT):
        os.environ[f"AIRFLOW_CONN_{DEFAULT.upper()}"] = '{"conn_type": "duckdb"}'
