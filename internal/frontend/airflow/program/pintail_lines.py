"""Finds the lines of a DAG file on which DAGs, tasks and their settings are written."""

from __future__ import annotations

import ast
import sys
from functools import cached_property
from types import FrameType
from typing import Any

from airflow.sdk import DAG


class Lines:
    """Notes where each DAG and task is made, from now on."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        # The objects are held so that their ids stay their own.
        self.made: dict[int, tuple[object, int]] = {}
        finish, add_task = DAG.__attrs_post_init__, DAG.add_task

        def noting_finish(dag: DAG) -> None:
            self.note(dag)
            finish(dag)

        def noting_add_task(dag: DAG, task: Any) -> None:
            self.note(task)
            add_task(dag, task)

        DAG.__attrs_post_init__, DAG.add_task = noting_finish, noting_add_task

    def note(self, thing: object) -> None:
        frame: FrameType | None = sys._getframe()
        line = 0
        while frame and not line:
            if frame.f_code.co_filename == self.path:
                line = frame.f_lineno
            elif frame.f_code.co_name == "factory":  # That of @dag, whose settings stand by its function.
                line = self.start_of(frame.f_locals.get("f"))
            frame = frame.f_back
        self.made.setdefault(id(thing), (thing, line))

    def start_of(self, function: object) -> int:
        code = getattr(function, "__code__", None)
        return int(code.co_firstlineno) if code and code.co_filename == self.path else 0

    def of(self, thing: Any) -> int:
        """Give the line of a DAG or a task. That of a TaskFlow task is its function's."""
        is_taskflow = getattr(thing, "operator_name", "").startswith("@")
        if is_taskflow and (line := self.start_of(getattr(thing, "python_callable", None))):
            return line
        return self.made.get(id(thing), (None, 0))[1]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(ast.parse(self.text.removeprefix("\ufeff"))))

    def of_setting(self, thing: Any, name: str) -> int:
        """Give the line of a keyword: in the call that made the thing, or else its only one."""
        start = self.of(thing)
        anywhere = []
        for node in self.nodes:
            if isinstance(node, ast.Call):
                lines = [keyword.lineno for keyword in node.keywords if keyword.arg == name]
                if lines and node.lineno == start:
                    return lines[0]
                anywhere += lines
            elif isinstance(node, ast.Dict):
                anywhere += [key.lineno for key in node.keys if isinstance(key, ast.Constant) and key.value == name]
        return anywhere[0] if len(anywhere) == 1 else start


class Refusals:
    """Collects the reasons why one DAG cannot run."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.found: list[dict[str, Any]] = []

    def add(self, thing: Any, setting: str, message: str) -> None:
        refusal = {"line": self.lines.of_setting(thing, setting), "message": message}
        if refusal not in self.found:
            self.found.append(refusal)

    def unsupported(self, thing: Any, setting: str, feature: str = "", advice: str = "") -> None:
        self.add(thing, setting, f"Pintail does not support {feature or setting}" + (advice and f"; {advice}"))
