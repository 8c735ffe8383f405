"""What every child has: the SDK's line to Pintail, and the project's modules and plugins."""

from __future__ import annotations

import asyncio
import importlib
import json
import os
import socket
import sys
import threading
from typing import Any

import pintail_call
from airflow import plugins_manager, settings
from airflow.listeners.listener import get_listener_manager
from airflow.sdk.execution_time import supervisor, task_runner
from airflow.sdk.execution_time.comms import CommsDecoder, ToTask, _RequestFrame
from pydantic import TypeAdapter

import pintail_logs

# Building this takes longer than most tasks.
RESPONSES: TypeAdapter[Any] = TypeAdapter(ToTask)

project = ""


class Comms(CommsDecoder):  # type: ignore[misc]
    """The SDK's end of the protocol, made fit for a trigger's threads and coroutines."""

    turn = threading.RLock()

    def send(self, msg: Any) -> Any:
        with self.turn:
            return super().send(msg)

    async def asend(self, msg: Any) -> Any:
        return await asyncio.to_thread(self.send, msg)

    def tell(self, kind: str, value: Any = None) -> Any:
        """Makes a request that is Pintail's own."""
        with self.turn:
            frame = _RequestFrame(id=next(self.id_counter), body={"type": kind, "value": value})
            self.socket.sendall(frame.as_bytes())
            return self._get_response()


def prepare(folder: str) -> None:
    """Does once, in the parent, what each child would otherwise do. It runs none of the project's code."""
    global project
    project = folder
    supervisor.block_orm_access()
    pintail_logs.configure(project)
    plugins, settings.PLUGINS_FOLDER = settings.PLUGINS_FOLDER, os.devnull
    plugins_manager.integrate_macros_plugins()
    get_listener_manager()
    settings.PLUGINS_FOLDER = plugins
    importlib.import_module("pintail_task").warm()


def answer(exchange: int) -> None:
    """Does the job that comes down a socket."""
    pid = os.getpid()
    comms = Comms(socket=socket.socket(fileno=exchange), body_decoder=RESPONSES, err_decoder=RESPONSES)
    task_runner.SUPERVISOR_COMMS = comms
    # The subprocess of a virtualenv operator makes requests too.
    os.set_inheritable(exchange, True)
    os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(exchange)
    order = comms._read_frame().body
    # As in Airflow, the project's modules do not displace installed ones.
    folders = [os.path.join(project, name) for name in ("dags", "plugins")] + [project]
    sys.path += [folder for folder in folders if folder not in sys.path]
    pintail_call.import_freshly([project])
    for folder in folders:
        sys.path_importer_cache.pop(folder, None)
    reply = importlib.import_module(f"pintail_{order['job']}").main(json.loads(order["request"]))
    if os.getpid() == pid:  # The user's code may have forked.
        comms.tell("PintailReply", json.dumps(reply))


def load_plugins() -> None:
    """Adds the project's plugins to the installed ones."""
    if not os.path.isdir(settings.PLUGINS_FOLDER):
        return
    installed = len(plugins_manager.plugins)
    plugins_manager.load_plugins_from_plugin_directory()
    for plugin in plugins_manager.plugins[installed:]:
        for listener in plugin.listeners:
            get_listener_manager().add_listener(listener)
    plugins_manager.macros_modules = None
    plugins_manager.integrate_macros_plugins()
