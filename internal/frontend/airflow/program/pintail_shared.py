"""Lets the tasks of one run share an import of their file.

The first task's process imports it, and leaves a copy of itself from before the task ran. That
copy forks the next tasks, so each starts from the same state and sees nothing of the others.
"""

from __future__ import annotations

import gc
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from unittest.mock import patch

import psutil
from airflow.sdk.execution_time import context

# Pintail starts each job with a key of this many bytes. Jobs with the same one may share an import.
KEY_BYTES = 64
IDLE_SECONDS = 5
# After any of these events, importing the file again might give something else.
OUTSIDE = ("socket.connect", "subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "sqlite3.connect")


class Copies:
    """The warm parent's record of the copies, which tell it of themselves through a socket."""

    def __init__(self) -> None:
        self.offers, self.offerer = socket.socketpair(type=socket.SOCK_DGRAM)
        self.offers.setblocking(False)
        self.by_key: dict[bytes, socket.socket] = {}

    def hand_over(self, job: list[int]) -> bool:
        """Give a job's descriptors to the copy for its key, if there is one."""
        with suppress(BlockingIOError):
            while True:
                key, (descriptor,), _, _ = socket.recv_fds(self.offers, KEY_BYTES, 1)
                self.forget(lambda other, copy: other == key or has_ended(copy))  # noqa: B023
                self.by_key[key] = socket.socket(fileno=descriptor)
        with suppress(OSError, KeyError), socket.socket(fileno=os.dup(job[1])) as exchange:
            exchange.setblocking(True)
            socket.send_fds(self.by_key[exchange.recv(KEY_BYTES, socket.MSG_PEEK | socket.MSG_WAITALL)], [b"!"], job)
            return True
        return False

    def forget(self, which: Callable[[bytes, socket.socket], bool]) -> None:
        for key in [key for key, copy in self.by_key.items() if which(key, copy)]:
            self.by_key.pop(key).close()

    def leave(self) -> None:
        """Close in a child what only the parent may hold, since a copy ends when its socket is closed."""
        self.forget(lambda *_: True)
        self.offers.close()

    def make(self, key: bytes, exchange: socket.socket, work: Callable[[socket.socket], None]) -> None:
        """Leave a copy of this process, which does the jobs that come down a socket."""
        ours, theirs = socket.socketpair()
        if pid := os.fork():
            os.waitpid(pid, 0)
            with ours, theirs, suppress(OSError):
                socket.send_fds(self.offerer, [key], [ours.fileno()])
            return
        os.setsid()  # It outlives the task, whose process group is killed.
        ours.close()
        exchange.close()
        for stream in 1, 2:
            os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), stream)
            os.close(nowhere)
        if os.fork():  # So that the task has no child to wait for.
            os._exit(0)
        gc.freeze()
        work(theirs)
        sys.exit(0)


def has_ended(copy: socket.socket) -> bool:
    try:
        return not copy.recv(1, socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


class Import:
    """Notes what an import depends on, to tell whether another would give the same."""

    def __init__(self) -> None:
        self.answers: list[tuple[Callable[[], Any], Any]] = []
        self.is_repeatable, self.is_watching = True, False
        self.stat = os.stat

    def holds(self) -> bool:
        return all(answer_to(ask) == answer for ask, answer in self.answers)

    def note_path(self, path: Any) -> None:
        if isinstance(path, int) or (name := os.path.abspath(os.fsdecode(path))).startswith((sys.prefix, "/proc/")):
            return
        if not name.endswith((".py", ".pyc")):  # A run keeps its own modules.
            self.answers.append((ask := partial(self.version_of, name), answer_to(ask)))

    def version_of(self, path: str) -> Any:
        info = self.stat(path)
        return info.st_ino, info.st_size, info.st_ctime_ns

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self.is_watching:
            return
        if event in OUTSIDE or event == "open" and args[0] != os.devnull and args[2] & (os.O_WRONLY | os.O_RDWR):
            self.is_repeatable = False
        elif event in ("open", "os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename:
            self.note_path(args[0] or ".")

    def noting(self, get: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if self.is_watching:
                self.answers.append((ask := partial(get, *args, **kwargs), answer_to(ask)))
            return get(*args, **kwargs)

        return wrapper

    @contextmanager
    def watching(self) -> Iterator[None]:
        def stat(path: Any, *args: Any, **kwargs: Any) -> os.stat_result:
            if self.is_watching:
                self.note_path(path)
            return self.stat(path, *args, **kwargs)

        before = held()
        sys.addaudithook(self.audit)
        variable, connection = self.noting(context._get_variable), self.noting(context._get_connection)
        with (
            patch.multiple(context, _get_variable=variable, _get_connection=connection),
            patch.object(os, "stat", stat),
        ):
            self.is_watching = True
            try:
                yield
            finally:
                self.is_watching = False
        self.is_repeatable &= held() == before


def answer_to(ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except Exception as error:
        return type(error)


def held() -> tuple[int, int]:
    """Count the open files and the threads, which a fork would share or lose."""
    return len(os.listdir("/dev/fd")), psutil.Process().num_threads()
