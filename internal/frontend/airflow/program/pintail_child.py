"""What every child has: the SDK's line to Pintail, and the project's modules and plugins."""

from __future__ import annotations

import asyncio
import configparser
import importlib
import json
import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

import pintail_call
from airflow import settings
from airflow.configuration import conf
from airflow.sdk.execution_time import supervisor, task_runner
from airflow.sdk.execution_time.comms import CommsDecoder, ToTask, _RequestFrame
from pydantic import TypeAdapter

import pintail_logs
import pintail_v2
from pintail_sdk import sdk
from pintail_shared import KEY_BYTES

# Building this takes longer than most tasks.
RESPONSES: TypeAdapter[Any] = TypeAdapter(ToTask)

project = ""
wants_remote_logging = False
# Leaves a copy of this process for the other tasks of its run.
share: Callable[[], None]


class Comms(CommsDecoder):  # type: ignore[misc]
    """The SDK's end of the protocol, made fit for a trigger's threads and coroutines."""

    turn = threading.RLock()

    def send(self, msg: Any) -> Any:
        with self.turn:
            return super().send(msg)

    async def asend(self, msg: Any) -> Any:
        return await asyncio.to_thread(self.send, msg)

    def _from_frame(self, frame: Any) -> Any:
        if frame.body:
            sdk.adapt_response(frame.body)
        return super()._from_frame(frame)

    def tell(self, kind: str, value: Any = None, **fields: Any) -> Any:
        """Makes a request that is Pintail's own."""
        with self.turn:
            frame = _RequestFrame(id=next(self.id_counter), body={"type": kind, "value": value, **fields})
            self.socket.sendall(frame.as_bytes())
            return self._get_response()


def prepare(folder: str) -> None:
    """Does once, in the parent, what each child would otherwise do. It runs no DAG file and no plugin."""
    global project, wants_remote_logging
    project = folder
    in_file = configparser.RawConfigParser.get(conf, "logging", "remote_logging", fallback="")
    wants_remote_logging = (os.environ.pop("PINTAIL_REMOTE_LOGGING") or in_file).lower() in ("true", "t", "1")
    supervisor.block_orm_access()
    pintail_logs.configure(project)
    plugins, settings.PLUGINS_FOLDER = settings.PLUGINS_FOLDER, os.devnull
    sdk.load_installed_plugins()
    settings.PLUGINS_FOLDER = plugins
    importlib.import_module("pintail_task").warm()
    pintail_v2.install()


def answer(exchange: int, make_copy: Callable[[bytes, socket.socket], None]) -> None:
    """Does the job that comes down a socket."""
    global share
    pid = os.getpid()
    comms = Comms(socket=socket.socket(fileno=exchange), body_decoder=RESPONSES, err_decoder=RESPONSES)
    task_runner.SUPERVISOR_COMMS = comms
    # The subprocess of a virtualenv operator makes requests too.
    os.set_inheritable(exchange, True)
    os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(exchange)
    comms.socket.setblocking(True)
    key = comms.socket.recv(KEY_BYTES, socket.MSG_WAITALL)
    share = lambda: make_copy(key, comms.socket)  # noqa: E731
    order = comms._read_frame().body
    reply = importlib.import_module(f"pintail_{order['job']}").main(json.loads(order["request"]))
    if os.getpid() == pid:  # The user's code may have forked.
        comms.tell("PintailReply", json.dumps(reply))


def enter_project() -> None:
    """Has imports find the project's modules. As in Airflow, those do not displace installed ones."""
    folders = [os.path.join(project, name) for name in ("dags", "plugins")] + [project]
    sys.path += [folder for folder in folders if folder not in sys.path]
    pintail_call.import_freshly([project])
    for folder in folders:
        sys.path_importer_cache.pop(folder, None)


def load_plugins() -> None:
    """Adds the project's plugins to the installed ones."""
    if os.path.isdir(settings.PLUGINS_FOLDER):
        sdk.load_project_plugins()
