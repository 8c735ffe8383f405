"""Gives the project's code the modules and names that Airflow 2 had, from where they are now."""

from __future__ import annotations

import builtins
import importlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

import pintail_logs

STANDARD, SQL = "airflow.providers.standard", "airflow.providers.common.sql"

# The first pattern that matches an old module says which modules have its names.
HOMES = {
    r"airflow\.(contrib|contrib\.\w+|providers\.microsoft|{provider}(\.operators)?)": "",
    r"airflow\.operators\.dummy(_operator)?": f"{STANDARD}.operators.empty",
    r"airflow\.operators\.dagrun_operator": f"{STANDARD}.operators.trigger_dagrun",
    r"airflow\.operators\.(sql|check_operator|sql_branch_operator)": f"{SQL}.operators.sql",
    r"airflow\.operators\.email_operator": "airflow.providers.smtp.operators.smtp",
    r"airflow\.operators\.sensors": f"airflow.sdk {STANDARD}.sensors.external_task {STANDARD}.sensors.time_delta",
    r"airflow\.(operators\.{database}_operator|{provider}\.operators\.{database})": "pintail_v2_sql",
    r"airflow\.providers\.amazon\.aws\.operators\.redshift_sql": "pintail_v2_sql",
    r"airflow\.sensors\.(sql|sql_sensor)": f"{SQL}.sensors.sql",
    r"airflow\.contrib\.sensors\.file_sensor": f"{STANDARD}.sensors.filesystem",
    r"airflow\.sensors\.time_sensor": f"{STANDARD}.sensors.time",
    r"airflow\.sensors\.s3_key_sensor": "airflow.providers.amazon.aws.sensors.s3",
    r"airflow\.hooks\.dbapi(_hook)?": f"{SQL}.hooks.sql",
    r"airflow\.hooks\.S3_hook": "airflow.providers.amazon.aws.hooks.s3",
    r"airflow\.contrib\.hooks\.aws_hook": "airflow.providers.amazon.aws.hooks.base_aws",
    r"airflow\.contrib\.hooks\.fs_hook": f"{STANDARD}.hooks.filesystem",
    r"airflow\.(hooks\.base_hook|sensors\.base_sensor_operator|datasets\.metadata)": "airflow.sdk",
    r"airflow\.timetables\.datasets": "airflow.timetables.assets",
    r"airflow(?:\.contrib)?\.(operator|sensor|hook)s\.(\w+)_\1": rf"{STANDARD}.\1s.\2 airflow.providers.\2.\1s.\2",
}
DATABASE = "(exasol|jdbc|mssql|mysql|oracle|postgres|snowflake|sqlite|trino|vertica)"
PROVIDER = rf"providers\.(microsoft\.)?{DATABASE}"
RENAMED = {
    "AwsHook": "AwsBaseHook",
    "Dataset": "Asset",
    "DatasetAlias": "AssetAlias",
    "DatasetOrTimeSchedule": "AssetOrTimeSchedule",
    "DummyOperator": "EmptyOperator",
    "SimpleHttpOperator": "HttpOperator",
}
# A name that is gone from a module which still exists may be in one of these.
ELSEWHERE = ["airflow.sdk", "airflow.exceptions", f"{STANDARD}.utils.skipmixin"]


def install(used: Callable[[str], None]) -> None:
    """Have used called with each such name that the project's code imports."""
    real = builtins.__import__

    def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if level == 0 and name.partition(".")[0] == "airflow":
            importer = (globals or {}).get("__file__")
            if importer and pintail_logs.is_users(importer) and (missing := restore(name, fromlist or ())):
                used(missing)
        return real(name, globals, locals, fromlist, level)

    builtins.__import__ = importing


def restore(module_name: str, names: tuple[str, ...]) -> str:
    """Make an import work if it did in Airflow 2, and name something of it that only Airflow 2 has."""
    if module_name.startswith("airflow.operators.subdag") or "SubDagOperator" in names:
        raise NotImplementedError("Pintail does not support SubDAGs; a TaskGroup can stand in")
    if not (module := find(module_name)):
        return ""
    restored = module_name if isinstance(module, OldModule) else ""
    for name in names:
        if name == "*" or has(module, name) and not isinstance(getattr(module, name), OldModule):
            continue
        if isinstance(inner := find(f"{module_name}.{name}"), OldModule):
            restored = inner.__name__
        elif not inner and (found := look_up(name, [module_name, *ELSEWHERE])):
            setattr(module, name, found)
            restored = name
    return restored


def has(module: ModuleType, name: str) -> bool:
    with suppress(ImportError):  # Some of Airflow's modules raise this for a name that they lack.
        return hasattr(module, name)
    return False


def load(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # The module is there, and lacks a library.
        return None


def look_up(name: str, homes: list[str]) -> Any:
    name = RENAMED.get(name, name)
    return next((getattr(home, name) for home in map(load, homes) if home and has(home, name)), None)


def find(name: str) -> ModuleType | None:
    """Give a module of Airflow's, or a stand-in for one that is gone."""
    if module := load(name):
        return module
    parent_name, _, last = name.rpartition(".")
    for pattern, homes in HOMES.items():
        match = re.fullmatch(pattern.format(database=DATABASE, provider=PROVIDER), name)
        if match and (parent := find(parent_name)):
            module = sys.modules[name] = OldModule(name, match.expand(homes).split())
            setattr(parent, last, module)
            return module
    return None


class OldModule(ModuleType):
    def __init__(self, name: str, homes: list[str]) -> None:
        super().__init__(name)
        self.__path__, self._homes = [], homes
        if homes and not any(map(load, homes)):
            message = f"{name} has moved to a provider; install that, or import it by the provider's name for it"
            raise ModuleNotFoundError(message, name=homes[-1])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not (found := look_up(name, self._homes)):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return found
