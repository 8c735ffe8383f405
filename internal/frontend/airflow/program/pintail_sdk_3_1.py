"""The adapter for Airflow 3.1."""

from __future__ import annotations

from typing import Any

from airflow import plugins_manager
from airflow.listeners.listener import get_listener_manager
from airflow.serialization import serde
from airflow.serialization.serialized_objects import BaseSerialization
from airflow.utils.module_loading import import_string

__all__ = ["get_listener_manager", "import_string", "serde"]

# These carry a deferred task's arguments.
pack, unpack = BaseSerialization.serialize, BaseSerialization.deserialize


def adapt_response(body: dict[str, Any]) -> None:
    """Pintail answers in this release's words."""


def schedulable(timetable: Any) -> Any:
    return timetable


def load_installed_plugins() -> None:
    plugins_manager.integrate_macros_plugins()
    get_listener_manager()


def load_project_plugins() -> None:
    installed = len(plugins_manager.plugins)
    plugins_manager.load_plugins_from_plugin_directory()
    for plugin in plugins_manager.plugins[installed:]:
        for listener in plugin.listeners:
            get_listener_manager().add_listener(listener)
    plugins_manager.macros_modules = None
    plugins_manager.integrate_macros_plugins()


def plugin_errors() -> dict[str, str]:
    return dict(plugins_manager.import_errors)
