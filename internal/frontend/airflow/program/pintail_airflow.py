"""Readies Airflow's Task SDK with no database, and stays warm. Its last argument is its settings, as JSON."""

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
    given = json.loads(sys.argv[2])
    del sys.argv[1:]
    check_version()
    configure(given["project"], given["home"], given["base_url"])
    sys.meta_path.insert(0, Embedded())
    gc.disable()  # Importing makes little garbage, and a great deal to look through.
    installed_path = list(sys.path)
    # Airflow's settings may name the project's own classes, such as a secrets back end.
    sys.path += [os.path.join(given["project"], name) for name in ("config", "plugins", "")]
    sys.dont_write_bytecode = os.path.isdir(sys.path[-3])
    import pintail_child
    import pintail_shared

    sys.path[len(installed_path) :] = [os.path.join(given["project"], "config")]
    pintail_child.prepare(given["project"])
    gc.enable()
    wishes, copies = [Wishes()], pintail_shared.Copies()

    def answer(exchange: int) -> None:
        copies.leave()
        known = set(sys.modules)
        pintail_child.answer(exchange, lambda key, line: copies.make(key, line, work_as_copy))
        names = installed([name for name in list(sys.modules) if name not in known])
        for each in wishes if names else ():
            each.make(names)

    def work_as_copy(jobs: socket.socket) -> None:
        wishes.append(Wishes())
        pintail_parent.work(jobs, answer, lambda _: wishes[-1].grant(), pintail_shared.IDLE_SECONDS)

    pintail_parent.main(answer, lambda job: copies.hand_over(job) or wishes[0].grant())


def check_version() -> None:
    try:
        version = importlib.metadata.version("apache-airflow-core")
    except importlib.metadata.PackageNotFoundError:
        try:
            version = importlib.metadata.version("apache-airflow")
        except importlib.metadata.PackageNotFoundError:
            sys.exit("This Python has no Airflow. Install apache-airflow 3.1.8, or name another with airflow_python.")
    if [int(number) for number in re.findall(r"\d+", version)[:3]] < [3, 1, 8]:
        sys.exit(f"This Python has Airflow {version}. Pintail needs 3.1.8 or later, even for files written for 2.")


def configure(project: str, home: str, base_url: str) -> None:
    os.makedirs(home, mode=0o700, exist_ok=True)
    airflow_home = os.path.expanduser(os.environ.setdefault("AIRFLOW_HOME", project))
    # Airflow writes its defaults to a file that is missing, which is not to be among the user's.
    found = filter(os.path.isfile, [os.path.join(folder, "airflow.cfg") for folder in (project, airflow_home)])
    os.environ.setdefault("AIRFLOW_CONFIG", next(found, os.path.join(home, "defaults.cfg")))
    os.environ.update(
        AIRFLOW__CORE__DAGS_FOLDER=os.path.join(project, "dags"),
        AIRFLOW__CORE__PLUGINS_FOLDER=os.path.join(project, "plugins"),
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=f"sqlite:///{home}/never-opened.db",
        AIRFLOW__LOGGING__BASE_LOG_FOLDER=os.path.join(home, "logs"),
        AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY=os.path.join(home, "logs"),
        AIRFLOW__LOGGING__REMOTE_LOGGING="False",
        PINTAIL_REMOTE_LOGGING=os.environ.get("AIRFLOW__LOGGING__REMOTE_LOGGING", ""),
        PATH=os.path.join(home, "bin") + os.pathsep + os.environ.get("PATH", ""),
    )
    if base_url:
        os.environ["AIRFLOW__API__BASE_URL"] = base_url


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


class Wishes:
    """Carries the names of modules from children to the process that forks them."""

    def __init__(self) -> None:
        self.reader, self.writer = socket.socketpair(type=socket.SOCK_DGRAM)
        self.reader.setblocking(False)
        self.writer.setblocking(False)

    def make(self, names: list[str]) -> None:
        with contextlib.suppress(OSError):  # It is only a wish.
            self.writer.send(json.dumps(names).encode())

    def grant(self) -> bool:
        """Import what has been wished for. It takes no job, so it gives False."""
        with contextlib.suppress(BlockingIOError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            while True:
                for name in json.loads(self.reader.recv(1 << 18)):
                    with contextlib.suppress(Exception):  # A child's own import reports a failure.
                        importlib.import_module(name)
                gc.freeze()
        return False
