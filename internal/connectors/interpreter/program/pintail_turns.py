"""Has Python wait for its turn before it opens a DuckDB file. turns.go is the other side.

A turn lasts while the process has the file open, as its descriptors show. So it does not
matter what keeps the database alive, or what closes it. The task's subprocesses load this
module as sitecustomize, so it imports little until DuckDB is used.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import importlib.machinery as machinery
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
    from collections.abc import Callable, Iterator
    from types import FrameType, ModuleType
    from typing import Any

# DuckDB's compiled module, in releases from 1.4 and before. The package only passes its names on.
NATIVE = ("_duckdb", "duckdb.duckdb")
RUNS_SQL = ("execute", "executemany", "sql", "query", "from_query")
POLL_SECONDS = 0.01


class Refused(Exception):
    """The turn would never come."""


class Turn:
    """This process's hold on one file."""

    def __init__(self, path: str) -> None:
        self.path = path
        # The turn lasts as long as this connection.
        self.line: socket.socket | None = None
        self.asking = _thread.allocate_lock()
        # How many calls are about to open the file.
        self.openers = 0
        self.not_ours = self.descriptors()

    def descriptors(self) -> set[int]:
        found = set()
        with contextlib.suppress(OSError):  # The file may not exist yet.
            file = os.stat(self.path)
            for number in map(int, os.listdir("/dev/fd")):
                with contextlib.suppress(OSError):  # One is the listing's own.
                    if os.path.samestat(file, os.fstat(number)):
                        found.add(number)
        return found

    def begin(self, read_only: bool) -> None:
        with self.asking:
            if self.line is None:
                self.line, _ = ask(
                    path=self.path,
                    readOnly=read_only,
                    processes=[os.getpid(), os.getppid(), os.getsid(0)],
                    handed=handed(),
                )

    def end(self) -> None:
        if self.line is not None:
            with self.line, contextlib.suppress(OSError):
                self.line.shutdown(1)
                self.line.recv(1)  # Pintail hangs up once it has taken the file back.


folder = ""
turns: dict[str, Turn] = {}
guard = _thread.allocate_lock()
watching = False


def install(at: str) -> None:
    """Has this process, and any Python that it starts, ask for turns in a folder that Pintail serves."""
    others = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry != folder]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [at, *others]))
    hook(at)


def hook(at: str) -> None:
    global folder
    was_hooked, folder = bool(folder), at
    if was_hooked:  # This process is a copy of an earlier task's.
        return
    sys.meta_path.insert(0, Finder())
    os.register_at_fork(after_in_child=forget)
    for name in NATIVE:
        if name in sys.modules:
            patch(sys.modules[name], sys.modules.get("duckdb"))


class Finder:
    """Patches DuckDB as it is loaded, before anything can import its functions by name."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> machinery.ModuleSpec | None:
        spec = machinery.PathFinder.find_spec(name, path) if name in NATIVE else None
        if spec is None or not isinstance(spec.loader, machinery.ExtensionFileLoader):
            return None
        spec.loader = Loader(name, spec.loader.path)
        return spec


class Loader(machinery.ExtensionFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        patch(module)


def patch(native: ModuleType, package: ModuleType | None = None) -> None:
    import inspect

    # DuckDB asks this for its caller, among whose variables it finds the data frames that a query names.
    inspect.currentframe = calling_frame
    connection = native.DuckDBPyConnection
    for name in ("connect", *RUNS_SQL):
        if hasattr(native, name):
            files_of = connected if name == "connect" else functools.partial(attached, 0)
            setattr(native, name, in_turn(native, getattr(native, name), files_of))
            if package is not None:
                setattr(package, name, getattr(native, name))
        if hasattr(connection, name):
            setattr(connection, name, in_turn(native, getattr(connection, name), functools.partial(attached, 1)))


def calling_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals is globals():
        frame = frame.f_back
    return frame


def in_turn(native: ModuleType, call: Any, files_of: Callable[..., tuple[dict[str, bool], bool]]) -> Any:
    """Wraps a function. files_of gives the files that a call opens, and whether it is safe to repeat."""

    @functools.wraps(call)
    def wrapper(*args: Any, **named: Any) -> Any:
        files, repeatable = files_of(args, named)
        if not files:
            return call(*args, **named)
        while True:
            try:
                with holding(files):
                    return call(*args, **named)
            except Refused as refusal:
                raise native.IOException(str(refusal)) from None
            except native.IOException as error:
                # A program that takes no turns may have got in first.
                if not repeatable or "Conflicting lock" not in str(error):
                    raise
            time.sleep(5 * POLL_SECONDS)

    return wrapper


def connected(args: tuple[Any, ...], named: dict[str, Any]) -> tuple[dict[str, bool], bool]:
    given = dict(zip(("database", "read_only", "config"), args), **named)
    name, config = given.get("database"), given.get("config")
    mode = str(config.get("access_mode")) if isinstance(config, dict) else ""
    if not isinstance(name, (str, os.PathLike)):
        return {}, False
    return local({os.fsdecode(name): bool(given.get("read_only")) or mode.lower() == "read_only"}), True


def attached(position: int, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[dict[str, bool], bool]:
    query = args[position] if len(args) > position else named.get("query")
    sql = query if isinstance(query, str) else str(getattr(query, "query", ""))
    lower = sql.lower()
    if "attach" not in lower and "duckdb" not in lower and ".db" not in lower:
        return {}, False
    return local(look_up(sql=sql).get("files") or {}), ";" not in sql.rstrip("; \n")


def local(names: dict[str, bool]) -> dict[str, bool]:
    """Picks the files that need a turn, by their real paths. Each has True if it is only read."""
    files: dict[str, bool] = {}
    for name, read_only in names.items():
        name = name[len("duckdb:") :] if name.startswith("duckdb:") else name
        prefix, colon, _ = name.partition(":")
        if name and not (colon and (prefix == "" or prefix.isidentifier())):  # As in :memory:, md:shop or s3://.
            path = os.path.realpath(os.path.expanduser(name))
            files[path] = read_only and files.get(path, True)
    files.pop(handed(), None)
    return files


def handed() -> str:
    return os.environ.get("PINTAIL_DUCKDB_PATH", "")


def is_built_in(conn_id: str) -> bool:
    """Says whether a connection is Pintail's own, which the project does not define."""
    return bool(look_up(connID=conn_id).get("builtIn"))


def look_up(**question: Any) -> dict[str, Any]:
    line, answer = ask(**question)
    if line is not None:
        line.close()
    return answer


def ask(**question: Any) -> tuple[socket.socket | None, dict[str, Any]]:
    """Returns the open connection and the answer, or neither if this process has outlived its task."""
    import json
    import socket

    line = socket.socket(socket.AF_UNIX)
    try:
        line.settimeout(None)
        line.connect(os.path.join(folder, "turns"))
        line.sendall(json.dumps(question).encode() + b"\n")
        with line.makefile("rb") as lines:
            answer = json.loads(lines.readline() or "{}")
        if answer.get("error"):
            raise Refused(answer["error"])
    except BaseException as error:
        line.close()
        if isinstance(error, (FileNotFoundError, ConnectionError)):
            return None, {}
        raise
    return line, answer


@contextlib.contextmanager
def holding(files: dict[str, bool]) -> Iterator[None]:
    global watching
    with guard:
        end_finished()
        wanted = [turns.setdefault(path, Turn(path)) for path in sorted(files)]
        for turn in wanted:
            turn.openers += 1
    try:
        for turn in wanted:
            turn.begin(files[turn.path])
        yield
    finally:
        with guard:
            for turn in wanted:
                turn.openers -= 1
            end_finished()
            if turns and not watching:
                watching = True
                _thread.start_new_thread(watch, ())  # Unlike threading's, it does not delay the exit.


def end_finished() -> None:
    for turn in list(turns.values()):
        if turn.openers == 0 and turn.descriptors() <= turn.not_ours:
            turns.pop(turn.path).end()


def watch() -> None:
    global watching
    while True:
        time.sleep(POLL_SECONDS)
        with guard:
            end_finished()
            if not turns:
                watching = False
                return


def forget() -> None:
    """A forked child has neither its parent's locks nor its threads."""
    global guard, watching
    for turn in turns.values():
        if turn.line is not None:
            turn.line.close()
    turns.clear()
    guard, watching = _thread.allocate_lock(), False


def customize_site() -> None:
    """Hooks a subprocess, and runs the sitecustomize that this one hides, if there is one."""
    here = os.path.dirname(__file__)
    hook(here)
    spec = machinery.PathFinder.find_spec(__name__, sys.path[sys.path.index(here) + 1 :])
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    customize_site()
