"""Asks Airflow's secrets back end for a connection or a variable."""

from __future__ import annotations

import json
from typing import Any

from airflow.configuration import get_custom_secret_backend

import pintail_child

FIELDS = ("conn_type", "host", "login", "password", "schema", "port", "extra")


def main(request: dict[str, str]) -> dict[str, Any]:
    pintail_child.enter_project()
    try:
        if not (backend := get_custom_secret_backend(worker_mode=True)):
            return {}
        if request["kind"] == "variable":
            return {"text": backend.get_variable(request["key"])}
        if not (found := backend.get_connection(request["key"])):
            return {}
        return {"text": json.dumps({name: value for name in FIELDS if (value := getattr(found, name))})}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
