"""Stays warm, and forks a child for each task. process.Parent has the protocol."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import select
import signal
import socket
import sys
import warnings
from collections.abc import Callable

import pintail_call


def main(
    answer: Callable[[int], None] = pintail_call.answer, hand_over: Callable[[list[int]], bool] = lambda _: False
) -> None:
    for name in sys.argv[1:]:
        # The task's own import reports a failure.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    gc.freeze()  # Or each child's collector would copy the pages that it shares.
    work(socket.socket(fileno=3), answer, hand_over)


def work(
    jobs: socket.socket,
    answer: Callable[[int], None],
    hand_over: Callable[[list[int]], bool],
    idle_seconds: float | None = None,
) -> None:
    """Has a child answer each job that hand_over does not take. It ends once jobs is closed, or has long been idle."""
    control, exchange, output = serve(jobs, hand_over, idle_seconds)
    os.setsid()
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.set_inheritable(exchange, False)
    os.write(control, b"started %d\n" % os.getpid())
    with open(control) as lines:
        name, value = lines.readline().strip().split("=")
    os.environ[name] = value
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()  # Or every task would draw the same numbers.
    answer(exchange)
    threading = sys.modules.get("threading")
    if threading is None or threading.active_count() == 1:
        exit_quickly()


def exit_quickly() -> None:
    """Closes what the user's code left open, without the time it takes to dismantle every library."""
    atexit._run_exitfuncs()
    for module in reversed(pintail_call.FreshLoader.loaded):
        for name in reversed(list(vars(module))):
            if not name.startswith("__"):
                setattr(module, name, None)
    gc.collect()
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):  # The function may have closed or replaced it.
            stream.flush()
    os._exit(0)


def serve(jobs: socket.socket, hand_over: Callable[[list[int]], bool], idle_seconds: float | None) -> list[int]:
    """Returns only in a child, with the descriptors of its job."""
    controls: dict[int, int] = {}
    alarm, wakeup = socket.socketpair()
    with jobs, alarm, wakeup:
        wakeup.setblocking(False)
        signal.set_wakeup_fd(wakeup.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        while True:
            ready, _, _ = select.select([jobs, alarm], [], [], None if controls else idle_seconds)
            if not ready:
                jobs.shutdown(socket.SHUT_RD)  # A job that has been sent meanwhile is still read.
            if alarm in ready:
                alarm.recv(4096)
                report_ends(controls)
            if jobs not in ready:
                continue
            _, descriptors, _, _ = socket.recv_fds(jobs, 1, 3)
            if not descriptors:
                if idle_seconds:
                    report_ends(controls, flags=0)
                os._exit(0)
            if hand_over(descriptors):
                for descriptor in descriptors:
                    os.close(descriptor)
                continue
            with warnings.catch_warnings():
                # The preloaded libraries' threads are ones that they make anew in a child.
                warnings.simplefilter("ignore", DeprecationWarning)
                pid = os.fork()
            if pid == 0:
                break
            controls[pid] = descriptors[0]
            for descriptor in descriptors[1:]:
                os.close(descriptor)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for control in controls.values():
        os.close(control)
    return descriptors


def report_ends(controls: dict[int, int], flags: int = os.WNOHANG) -> None:
    while controls:
        pid, status = os.waitpid(-1, flags)
        if pid == 0:
            return
        if pid in controls:
            with contextlib.suppress(OSError):  # Pintail may have stopped listening.
                os.write(controls[pid], b"ended %d\n" % status)
            os.close(controls.pop(pid))
