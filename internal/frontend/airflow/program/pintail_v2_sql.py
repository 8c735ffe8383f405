"""The operators that each database's provider had, on the one that has taken their place."""

from __future__ import annotations

from typing import Any

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

# Arguments that went to the hook.
HOOK_PARAMS = ("warehouse", "role", "schema", "authenticator", "session_parameters")


def operator_for(name: str, kind: str) -> Any:
    key = f"{kind}_conn_id"

    def init(self: Any, **kwargs: Any) -> None:
        conn_id = kwargs.pop(key, None) or kwargs.get("default_args", {}).get(key, f"{kind}_default")
        if for_hook := {name: kwargs.pop(name) for name in HOOK_PARAMS if name in kwargs}:
            kwargs["hook_params"] = for_hook | (kwargs.get("hook_params") or {})
        SQLExecuteQueryOperator.__init__(self, **({"conn_id": conn_id} | kwargs))

    return type(SQLExecuteQueryOperator)(name, (SQLExecuteQueryOperator,), {"__init__": init, "__module__": __name__})


for name in ("Exasol", "Jdbc", "MsSql", "MySql", "Oracle", "Postgres", "Snowflake", "Sqlite", "Trino", "Vertica"):
    globals()[f"{name}Operator"] = operator_for(f"{name}Operator", name.lower())
RedshiftSQLOperator = operator_for("RedshiftSQLOperator", "redshift")
