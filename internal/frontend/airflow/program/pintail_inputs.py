"""Notes what a DAG file reads while it is imported, since its DAGs may depend on that."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest.mock import patch

from airflow.sdk.execution_time import context


class Inputs:
    def __init__(self, project: str, home: str) -> None:
        self.project = project
        # An environment or the home may lie inside the project.
        inside = [home, sys.prefix, os.environ.get("AIRFLOW_HOME", home)]
        self.foreign = tuple(folder + os.sep for folder in inside if folder.startswith(project + os.sep))
        # Each has the time of the file's last write when it was first read.
        self.read: dict[tuple[str, str], int] = {}
        self.written: set[tuple[str, str]] = set()
        self.active = False

    def is_the_projects(self, path: str) -> bool:
        path += os.sep
        return path.startswith(self.project + os.sep) and not path.startswith(self.foreign)

    def note(self, kind: str, name: str) -> None:
        written = 0
        if kind == "file":
            with suppress(OSError):
                written = os.stat(name).st_mtime_ns
        self.read.setdefault((kind, name), written)

    def note_module(self, name: str, roots: list[str]) -> None:
        """Note the places where a missing module may yet appear."""
        for root in roots:
            stem = os.path.join(root, *name.split("."))
            self.note("file", stem + ".py")
            self.note("folder", stem)

    def listed(self) -> list[dict[str, Any]]:
        wanted = sorted(self.read.keys() - self.written)
        return [{"kind": kind, "name": name, "written": self.read[kind, name]} for kind, name in wanted]

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self.active or event not in ("open", "os.listdir", "os.scandir") or isinstance(args[0], int):
            return
        path = os.path.abspath(os.fsdecode(args[0] or "."))
        if not self.is_the_projects(path):
            return
        if event != "open":
            if "importlib" not in sys._getframe(1).f_code.co_filename:
                self.note("folder", path)
        elif args[2] & (os.O_WRONLY | os.O_RDWR):
            self.written.add(("file", path))
        else:
            with suppress(ValueError):
                path = importlib.util.source_from_cache(path)
            self.note("file", path)

    def is_asked_by_the_project(self) -> bool:
        """Say whether the project's own code is reading the environment, and not a library."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
            frame = frame.f_back
        return self.is_the_projects(frame.f_code.co_filename)

    @contextmanager
    def watching(self) -> Iterator[None]:
        environ = type(os.environ)
        get_env, get_variable, get_connection = environ.__getitem__, context._get_variable, context._get_connection

        def env(mapping: Any, name: str) -> Any:
            if isinstance(name, str) and (name.startswith("AIRFLOW") or self.is_asked_by_the_project()):
                self.note("env", name)
            return get_env(mapping, name)

        def variable(key: str, *args: Any, **kwargs: Any) -> Any:
            self.note("variable", key)
            return get_variable(key, *args, **kwargs)

        def connection(conn_id: str) -> Any:
            self.note("connection", conn_id)
            return get_connection(conn_id)

        sys.addaudithook(self.audit)
        self.active = True
        try:
            with (
                patch.object(environ, "__getitem__", env),
                patch.multiple(context, _get_variable=variable, _get_connection=connection),
            ):
                yield
        finally:
            self.active = False
