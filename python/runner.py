"""Calls the function of a `python` task. It needs Python 3.9, and nothing installed.

The arguments are the file or module, and the function's name. The context is in the file TEMPODAG_CONTEXT, and the
result goes to TEMPODAG_OUTPUT. All else is a line of JSON to the worker on descriptor 3, which answers each.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import math
import os
import signal
import sys
import threading
import traceback
from datetime import datetime, timedelta, timezone, tzinfo
from types import FrameType, ModuleType
from typing import Any, Callable, NamedTuple, NoReturn

CHANNEL = 3
# JavaScript rounds whole numbers past this.
LARGEST_INTEGER = 2**53 - 1
JSON_KINDS = "None, bool, int, float, str, list, dict with str keys, a dataclass or a Pydantic model"


class Ending(BaseException):
    """Ends the task as its message says. It is no `Exception`, so that `except Exception` lets it through."""

    def __init__(self, **message: object) -> None:
        self.message = message


def gravest(endings: list[Ending]) -> Ending:
    return min(endings, key=lambda ending: ["error", "fail", "retryAfter", "skip"].index(str(ending.message["type"])))


class Cancelled(BaseException):
    """Raised in the task when it is cancelled or times out, so that its `finally` blocks run."""


def refuse(cause: str) -> NoReturn:
    raise Ending(type="error", name="PythonError", message=cause)


class Worker:
    def __init__(self) -> None:
        os.set_inheritable(CHANNEL, False)
        self.reader = os.fdopen(CHANNEL, "rb", closefd=False)
        self.writer = os.fdopen(CHANNEL, "wb", closefd=False)
        self.lock = threading.Lock()

    def ask(self, **message: object) -> Any:
        with self.lock:
            self.writer.write(json.dumps(message).encode() + b"\n")
            self.writer.flush()
            answer = json.loads(self.reader.readline())
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer.get("value")


def to_json(value: Any, path: str) -> Any:
    """The same value in JSON's own types. Anything that would not come back the same is refused."""
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        if abs(value) > LARGEST_INTEGER:
            refuse(f"{path} is {value}, which has too many digits to keep. Give it as a string.")
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            refuse(f"{path} is {value}, which JSON cannot hold. Give None or a string.")
        return value
    if isinstance(value, (list, tuple)):
        return [to_json(item, f"{path}[{index}]") for index, item in enumerate(value)]
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                refuse(f"{path} has a key of type {type(key).__name__}, and JSON's keys are strings. Use str(key).")
        return {key: to_json(item, f"{path}.{key}") for key, item in value.items()}
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        return to_json({field.name: getattr(value, field.name) for field in fields(value)}, path)
    if hasattr(type(value), "model_dump"):
        return to_json(value.model_dump(mode="json"), path)
    refuse(f"{path} is of type {type(value).__name__}, which is not JSON. Give {JSON_KINDS}.")


def zone_named(name: str) -> tzinfo | None:
    if name == "UTC":
        return timezone.utc
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError):
        return None


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def in_zone(fixed: datetime, zone: tzinfo | None) -> datetime:
    """Its own offset wins if this Python's zone data disagrees, so that the date is the run's."""
    zoned = fixed.astimezone(zone) if zone else fixed
    return zoned if zoned.utcoffset() == fixed.utcoffset() else fixed


class Interval(NamedTuple):
    start: datetime
    end: datetime


class Context:
    """What a parameter named `context` is given."""

    def __init__(self, data: dict[str, Any], worker: Worker) -> None:
        times = [parse_time(text) for text in (data["interval"]["start"], data["interval"]["end"], data["logicalDate"])]
        # Python compares and subtracts the times of one zone by their clocks, which is wrong across a clock change.
        if times[0].utcoffset() == times[1].utcoffset():
            times = [in_zone(time, zone_named(data["timezone"])) for time in times]
        start, end, logical_date = times
        self._worker = worker
        self._endings: list[Ending] = []
        self.inputs: dict[str, Any] = data["inputs"]
        self.interval = Interval(start, end)
        self.logical_date = logical_date
        self.dag_id: str = data["dagId"]
        self.run_id: str = data["runId"]
        self.task_id: str = data["taskId"]
        self.attempt: int = data["attempt"]
        self.rerun: int = data["rerun"]
        self.reason: str = data["reason"]
        self.index: int | None = data.get("index")
        self.parents: dict[str, str] = data["parents"]
        self.asset_events: list[dict[str, Any]] = data["assetEvents"]
        self.progress: Any = data.get("progress")

    @property
    def idempotency_key(self) -> str:
        return str(self._worker.ask(type="idempotencyKey"))

    def _end(self, **message: object) -> NoReturn:
        self._endings.append(Ending(**message))
        raise self._endings[-1]

    def skip(self, reason: str | None = None) -> NoReturn:
        self._end(type="skip", reason=None if reason is None else str(reason))

    def fail(self, message: str, details: object = None) -> NoReturn:
        """Fails the task at once, whatever retries it has left."""
        self._end(type="fail", message=str(message), details=to_json(details, "details"))

    def retry_after(self, pause: str | float | timedelta) -> NoReturn:
        """A number is seconds, as in `time.sleep`."""
        seconds = pause.total_seconds() if isinstance(pause, timedelta) else pause
        self._end(type="retryAfter", pause=seconds if isinstance(seconds, str) else f"{seconds:f}s")

    def metric(self, name: str, value: float) -> None:
        number = float(value)
        self._worker.ask(type="metric", name=name, value=number if math.isfinite(number) else None)

    def warn(self, text: str) -> None:
        self._worker.ask(type="warn", text=str(text))

    def unchanged(self) -> None:
        self._worker.ask(type="unchanged")

    def save_progress(self, progress: object) -> None:
        self._worker.ask(type="saveProgress", progress=to_json(progress, "progress"))


def module_name(path: str) -> str:
    """A spawned process imports the file again by this name, which need not be made of identifiers."""
    parts = os.path.normpath(path)[: -len(".py")].split(os.sep)
    name = ".".join(parts) if all(part and "." not in part for part in parts) else parts[-1]
    # A file such as json.py must not take the place of a module that is in use.
    return f"tempodag_task_{parts[-1]}" if name in sys.modules else name


def load_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        refuse(f"There is no file {os.path.abspath(path)}. The path in `call` starts at the project's folder.")
    # As under `python path`, it can import the files beside it. Its dotted name lets relative imports work too.
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    name = module_name(path)
    spec = importlib.util.spec_from_file_location(name, os.path.abspath(path))
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_function(source: str, name: str) -> Callable[..., Any]:
    module = load_file(source) if source.endswith(".py") else importlib.import_module(source)
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        own = [
            key for key, item in vars(module).items() if inspect.isfunction(item) and item.__globals__ is vars(module)
        ]
        refuse(
            f"{source} has no function {name}. Name one of its own in `call`: {', '.join(own[:20]) or 'it has none'}."
        )
    return function


def arguments_for(function: Callable[..., Any], name: str, data: dict[str, Any], worker: Worker) -> dict[str, Any]:
    signature = inspect.signature(function)
    arguments = dict(data["inputs"])
    if "context" in signature.parameters:
        arguments["context"] = Context(data, worker)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        inputs = ", ".join(data["inputs"]) or "none"
        fix = f"Give its parameters the names of the task's inputs ({inputs})."
        refuse(f"Cannot call {name}({', '.join(signature.parameters)}): {error}. {fix}")
    return arguments


async def awaited(result: Any) -> Any:
    return await result


def call(source: str, name: str, worker: Worker) -> None:
    with open(os.environ.pop("TEMPODAG_CONTEXT"), encoding="utf-8") as file:
        data = json.load(file)
    output = os.environ.pop("TEMPODAG_OUTPUT")
    data["inputs"].update(worker.ask(type="secrets"))
    function = find_function(source, name)
    arguments = arguments_for(function, name, data, worker)
    if "logging" in sys.modules:
        # It does nothing if the module has set logging up itself.
        sys.modules["logging"].basicConfig(level="INFO")
    result = function(**arguments)
    if inspect.isawaitable(result):
        import asyncio

        result = asyncio.run(awaited(result))
    # A thread, a future or a bare `except` may have kept an ending from coming this far.
    context = arguments.get("context")
    if isinstance(context, Context) and context._endings:
        raise gravest(context._endings)
    try:
        text = json.dumps(to_json(result, "The result"))
    except RecursionError:
        refuse("The result holds itself, or is nested too deeply. Return flat data, or its address.")
    with open(output, "w", encoding="utf-8") as file:
        file.write(text)


def leaves_of(error: BaseException) -> list[BaseException]:
    """An `asyncio.TaskGroup` raises what its tasks raised as a group."""
    if not type(error).__name__.endswith("ExceptionGroup"):
        return [error]
    return [leaf for inner in getattr(error, "exceptions", ()) for leaf in leaves_of(inner)]


def ending_of(error: BaseException) -> dict[str, object]:
    leaves = leaves_of(error)
    endings = [leaf for leaf in leaves if isinstance(leaf, Ending)]
    if endings and len(endings) == len(leaves):
        return gravest(endings).message
    if isinstance(error, ModuleNotFoundError):
        fix = "Check its name, install it there, or name another `interpreter`."
        error.msg = f"{error.msg} in {sys.executable}. {fix}"
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    lines = "".join(traceback.format_exception(type(error), error, frames)) if frames else ""
    exited = f"The code called sys.exit({error}). Return or raise instead."
    message = exited if isinstance(error, SystemExit) else str(error)
    return {"type": "error", "name": type(error).__name__, "message": message, "traceback": lines}


def cancel(_signal: int, _frame: FrameType | None) -> NoReturn:
    raise Cancelled


def main() -> None:
    sys.path[0] = os.getcwd()
    signal.signal(signal.SIGTERM, cancel)
    # A pool's processes are ended with that signal too.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    source, name = sys.argv[1:]
    del sys.argv[1:]
    worker = Worker()
    try:
        call(source, name, worker)
    except Cancelled:
        sys.exit(1)
    except BaseException as error:
        worker.ask(**ending_of(error))
        # A thread that the task has left running would keep the process alive.
        os._exit(1)


if __name__ == "__main__":
    main()
