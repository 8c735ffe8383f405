"""Writes Airflow's logs as plain lines, with tracebacks that start in the user's code."""

from __future__ import annotations

import logging
import sys
import traceback
from collections.abc import MutableMapping
from typing import Any

import pintail_call
import structlog
from airflow.sdk.log import configure_logging

UNSHOWN = {"timestamp", "logger", "logger_name", "filename", "lineno", "loc", "ti", "positional_args"}
# The SDK says these of nearly every task.
ROUTINE = ("Pushing xcom", "No XCom value found", "Stats instance was created", "Skipping masking for a secret")

project = ""


def configure(folder: str) -> None:
    global project
    project = folder
    configure_logging(output=sys.stdout, colored_console_log=False)
    structlog.get_config()["processors"][-1] = render
    for handler in logging.getLogger().handlers:
        handler.addFilter(lambda record: not str(record.msg).startswith(ROUTINE))
        if isinstance(handler.formatter, structlog.stdlib.ProcessorFormatter):
            handler.formatter.processors = [*handler.formatter.processors[:-1], render_foreign]


def render(logger: Any, method: str, record: MutableMapping[str, Any]) -> str:
    if str(record.get("event")).startswith(ROUTINE):
        raise structlog.DropEvent
    return render_foreign(logger, method, record)


def render_foreign(logger: Any, method: str, record: MutableMapping[str, Any]) -> str:
    text, level, error = str(record.pop("event", "")), record.pop("level", method), record.pop("exc_info", None)
    if level != "info":
        text = f"{level.upper()}: {text}"
    text += "".join(f" {key}={value}" for key, value in record.items() if key not in UNSHOWN)
    if error and not isinstance(error, BaseException):
        error = error[1] if isinstance(error, tuple) else sys.exc_info()[1]
    return f"{text}\n{format_error(error)}" if error else text


def is_users(path: str) -> bool:
    return path in pintail_call.FreshLoader.texts or path.startswith(project + "/") and "site-packages" not in path


def format_error(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    first = next((i for i, frame in enumerate(report.stack) if is_users(frame.filename)), 0)
    del report.stack[:first]
    return "".join(report.format()).rstrip()


def describe(error: BaseException) -> dict[str, Any]:
    """Gives an error's message, and the last place where it passed through the user's code."""
    report = traceback.TracebackException.from_exception(error)
    message = "".join(line for line in report.format_exception_only() if not line.startswith(" ")).strip()
    kind = type(error)
    message = message.replace(f"{kind.__module__}.{kind.__qualname__}", kind.__name__, 1)
    described: dict[str, Any] = {"error": message[:4000]}
    for frame in report.stack:
        if is_users(frame.filename):
            described.update(file=frame.filename.removeprefix(project + "/"), line=frame.lineno)
    return described
