"""Calls one function, and says how that went."""

from __future__ import annotations

import importlib.machinery as machinery
import importlib.util
import inspect
import json
import os
import shlex
import sys
import traceback
from collections.abc import Callable, Iterable
from types import CodeType, ModuleType
from typing import Any, ClassVar

import pintail_frames as frames
import pintail_turns
import pintail_values as values
from pintail_frames import UsageError

# Tags and escapes make a reply longer than its result, whose exact limit Pintail applies.
LONGEST_REPLY = 16 << 20

# Well-known modules whose package has another name.
PACKAGES = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
}


def answer(exchange: int) -> None:
    """Reads a request from a file, and appends the reply."""
    pid = os.getpid()
    with open(exchange, "r+b") as file:
        request = json.load(file)
        try:
            reply = json.dumps(call(request))
            if len(reply) > LONGEST_REPLY:
                raise UsageError("the result is over the limit of 1 MiB; return a data frame or a path instead")
        except UsageError as error:
            reply = json.dumps({"error": str(error)})
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                raise
            reply = json.dumps({"error": f"SystemExit: {stop.code}"})
        except BaseException as error:
            reply = json.dumps(describe(error))
        if os.getpid() == pid:  # The function may have forked.
            file.write(reply.encode())


def call(request: dict[str, Any]) -> dict[str, Any]:
    os.environ.update(entry.split("=", 1) for entry in request["env"])
    pintail_turns.install(request["turns"])
    function = find_function(load(request["file"]), request["function"])
    positional, named = bind(function, request)
    result = function(*positional, **named)
    if inspect.iscoroutine(result):
        import asyncio

        result = asyncio.run(result)
    if frames.is_frame(result):
        return {"frame": True, "durations": frames.write(result, request["output"])}
    return {"value": values.encode(result)}


class FreshLoader(machinery.SourceFileLoader):
    """Does without cached bytecode, which misses an edit within the same second."""

    loaded: ClassVar[list[ModuleType]] = []
    # Texts that stand in for their files, by path.
    texts: ClassVar[dict[str, str]] = {}

    def exec_module(self, module: ModuleType) -> None:
        self.loaded.append(module)
        super().exec_module(module)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.texts.get(self.path) or self.get_data(self.path), self.path, "exec", dont_inherit=True)


def import_freshly(roots: list[str]) -> None:
    """Has FreshLoader load the modules under some folders."""
    find_fresh = machinery.FileFinder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (FreshLoader, machinery.SOURCE_SUFFIXES),
    )

    def find_in_project(folder: str) -> Any:
        if "site-packages" in folder or not any(f"{folder}/".startswith(f"{root}/") for root in roots):
            raise ImportError(folder)
        return find_fresh(folder)

    sys.path_hooks.insert(0, find_in_project)


def load(path: str) -> ModuleType:
    """Imports the user's file, with its folder and the project's on the module path."""
    roots = list(dict.fromkeys([os.path.dirname(path), os.getcwd()]))
    import_freshly(roots)
    sys.path[:0], sys.argv = roots, [path]
    name = os.path.splitext(os.path.basename(path))[0]
    if name in sys.modules or name in ("duckdb", "numpy", "pandas", "polars", "pyarrow"):
        name += "_task"
    loader = FreshLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def find_function(module: ModuleType, name: str) -> Callable[..., Any]:
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        known = (key for key, value in vars(module).items() if callable(value))
        raise UsageError(f"{os.path.relpath(str(module.__file__))} has no function {name}{hint(name, known)}")
    return function


def hint(name: str, known: Iterable[str]) -> str:
    import difflib

    return "".join(f'; did you mean "{near}"?' for near in difflib.get_close_matches(name, list(known), 1))


def bind(function: Callable[..., Any], request: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Gives the function its args, and the context values that it names."""
    name, args = request["function"], request["args"]
    everything = inspect.signature(function).parameters.values()
    parameters = {p.name: p for p in everything if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    rest = next((p for p in everything if p.kind is p.VAR_KEYWORD), None)
    given = {key: value for key, value in request["context"].items() if key in parameters} | args
    for key in args:
        if key not in parameters and rest is None:
            raise UsageError(f'{name}() has no parameter "{key}", which args gives{hint(key, parameters)}')
    missing = [key for key, p in parameters.items() if key not in given and p.default is p.empty]
    if missing:
        raise UsageError(f"{name}() needs {', '.join(missing)}, which args does not give")
    named = {}
    for key, value in given.items():
        annotation = getattr(parameters.get(key, rest), "annotation", None)
        named[key] = values.decode(value, frames.Wanted(key, annotation, function))
    return [named.pop(key, p.default) for key, p in parameters.items() if p.kind is p.POSITIONAL_ONLY], named


def describe(error: BaseException) -> dict[str, Any]:
    """Prints the user's part of a traceback, and returns the reply for it."""
    kinds = [kind.__name__ for kind in type(error).__mro__]
    report = traceback.TracebackException.from_exception(error)
    message = next(line for line in report.format_exception_only() if not line.startswith(" ")).strip()
    if "AirflowSkipException" in kinds:
        print(message, file=sys.stderr)
        return {"skip": True}
    machinery_files = ("<pintail_", "<frozen importlib", os.path.join(os.path.dirname(os.__file__), "asyncio", ""))
    while report.stack and report.stack[0].filename.startswith(machinery_files):
        del report.stack[0]
    sys.stderr.write("".join(report.format()))
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        message += f"; install it with: {install_command(PACKAGES.get(error.name, error.name))}"
    return {"error": message, "final": "AirflowFailException" in kinds}


def install_command(package: str) -> str:
    import shutil

    if importlib.util.find_spec("pip") is None and shutil.which("uv"):
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, package])
    return shlex.join([sys.executable, "-m", "pip", "install", package])
