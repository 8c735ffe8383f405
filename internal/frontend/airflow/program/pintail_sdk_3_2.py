"""The adapter for Airflow 3.2 and later, where plugins, timetables and serialisation are the SDK's own."""

from __future__ import annotations

from typing import Any

from airflow.sdk import listener, plugins_manager, serde
from airflow.sdk._shared.module_loading import import_string
from airflow.sdk.api.datamodels._generated import DagRun
from airflow.sdk.listener import get_listener_manager
from airflow.serialization.encoders import coerce_to_core_timetable as schedulable

__all__ = ["get_listener_manager", "import_string", "schedulable", "serde"]

# These carry a deferred task's arguments.
pack, unpack = serde.serialize, serde.deserialize


def adapt_response(body: dict[str, Any]) -> None:
    if body["type"] == "XComLengthResponse":
        body["type"] = "XComCountResponse"
    elif body["type"] == "StartupDetails":
        body["sentry_integration"] = ""
        del body["ti_context"]["upstream_map_indexes"]  # The SDK works these out.
    run = body if body["type"] == "DagRunResult" else body.get("ti_context", body).get("dag_run")
    for name, field in DagRun.model_fields.items() if run else ():
        if field.is_required():  # Such as a partition key, which no run has here.
            run.setdefault(name, None)


def load_installed_plugins() -> None:
    plugins_manager.integrate_macros_plugins()
    get_listener_manager()


def load_project_plugins() -> None:
    for module in plugins_manager, listener:
        for cached in vars(module).values():
            if hasattr(cached, "cache_clear"):
                cached.cache_clear()
    load_installed_plugins()


def plugin_errors() -> dict[str, str]:
    return dict(plugins_manager._get_plugins()[1])
