"""Readies Airflow's Task SDK with no database, and stays warm. Its arguments are "airflow", the project and a home."""

from __future__ import annotations

import contextlib
import gc
import importlib
import importlib.abc
import importlib.machinery
import importlib.metadata
import json
import os
import re
import socket
import sys
import warnings
from types import ModuleType
from typing import Any

import pintail_parent

# The other modules of this program, by name. Pintail fills it in.
SOURCES: dict[str, str] = {}

# What one child imports of these, the parent imports for the next. Other libraries may not survive a fork.
SHAREABLE = re.compile(r"(airflow|pandas|numpy|pyarrow)(\.|$)" if sys.platform == "linux" else r"airflow\.")


class Embedded(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the modules in SOURCES."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in SOURCES else None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(SOURCES[module.__name__], f"<{module.__name__}>", "exec", dont_inherit=True), vars(module))


def main() -> None:
    project, home = sys.argv[2:]
    del sys.argv[1:]
    check_version()
    configure(project, home)
    sys.meta_path.insert(0, Embedded())
    gc.disable()  # Importing makes little garbage, and a great deal to look through.
    import pintail_child

    pintail_child.prepare(project)
    gc.enable()
    wishes, wisher = socket.socketpair(type=socket.SOCK_DGRAM)
    wishes.setblocking(False)
    wisher.setblocking(False)

    def answer(exchange: int) -> None:
        wishes.close()
        known = set(sys.modules)
        pintail_child.answer(exchange)
        with contextlib.suppress(OSError):  # It is only a wish.
            wisher.send(json.dumps(installed([name for name in list(sys.modules) if name not in known])).encode())

    pintail_parent.main(answer, lambda: grant(wishes))


def check_version() -> None:
    try:
        version = importlib.metadata.version("apache-airflow-core")
    except importlib.metadata.PackageNotFoundError:
        try:
            version = importlib.metadata.version("apache-airflow")
        except importlib.metadata.PackageNotFoundError:
            sys.exit("This Python has no Airflow. Install apache-airflow 3.1.8, or name another with airflow_python.")
    if not re.fullmatch(r"3\.1\.([89]|\d\d)", version):
        sys.exit(f"This Python has Airflow {version}. Pintail needs 3.1.8, or a later release of 3.1.")


def configure(project: str, home: str) -> None:
    os.makedirs(home, mode=0o700, exist_ok=True)
    if os.path.isfile(config := os.path.join(project, "airflow.cfg")):
        os.environ.setdefault("AIRFLOW_CONFIG", config)
    os.environ.update(
        AIRFLOW_HOME=home,
        AIRFLOW__CORE__DAGS_FOLDER=os.path.join(project, "dags"),
        AIRFLOW__CORE__PLUGINS_FOLDER=os.path.join(project, "plugins"),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{home}/never-opened.db",
        AIRFLOW__LOGGING__REMOTE_LOGGING="False",
    )


def installed(names: list[str]) -> list[str]:
    """Picks the shareable modules that lie beside Airflow, and so are not the user's."""
    libraries = os.path.dirname(os.path.dirname(str(sys.modules["airflow"].__file__)))
    return [
        name
        for name in names
        if SHAREABLE.match(name)
        and "example_dags" not in name
        and str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(libraries)
    ]


def grant(wishes: socket.socket) -> None:
    with contextlib.suppress(BlockingIOError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        while True:
            for name in json.loads(wishes.recv(1 << 18)):
                with contextlib.suppress(Exception):  # A child's own import reports a failure.
                    importlib.import_module(name)
            gc.freeze()
