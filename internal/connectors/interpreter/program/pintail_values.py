"""Values to and from JSON, in which every object is a pair of a tag and its content."""

from __future__ import annotations

import datetime
import decimal
import enum
import math
import os
import sys
from collections.abc import Mapping
from typing import Any

import pintail_frames as frames
from pintail_frames import UsageError

# The types that JSON holds as they are. Their subclasses, such as enums, are not among them.
PLAIN = frozenset((int, str, bool, type(None)))


def decode(value: Any, wanted: frames.Wanted | None = None) -> Any:
    """Reads a value. Tables in it become the frames that are wanted."""
    if isinstance(value, list):
        items = [decode(item, wanted) for item in value if not is_record(item, wanted)]
        if wanted is None or not wanted.is_one_frame:
            return items
        if not items:
            return frames.of_records([decode(item) for item in value], wanted)
        if len(items) < len(value) or not all(map(frames.is_frame, items)):
            raise UsageError(f"{wanted.parameter} is a data frame, so it takes a table or a list of objects")
        return frames.unite(items, wanted)
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "object":
        return {key: decode(item, wanted) for key, item in content.items()}
    if tag == "rows" and not (wanted and wanted.kind):
        return decode(content["records"])
    if tag in ("rows", "table"):
        assert wanted is not None
        if content["failure"]:
            raise UsageError(f"{wanted.parameter} cannot be a data frame: {content['failure']}")
        return frames.read(content["file"], content["durations"], wanted)
    if tag == "time":
        return datetime.datetime.fromisoformat(content)
    return decimal.Decimal(content) if tag == "decimal" else float(content)


def is_record(item: Any, wanted: frames.Wanted | None) -> bool:
    return isinstance(item, dict) and "object" in item and wanted is not None and wanted.is_one_frame


def encode(value: Any) -> Any:
    """Writes a function's result."""
    if type(value) in PLAIN:
        return value
    if type(value) is list and PLAIN.issuperset(map(type, value)):
        return value
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy and isinstance(value, numpy.datetime64):
        return None if numpy.isnat(value) else str(value)
    if numpy and isinstance(value, numpy.timedelta64):
        return encode(value / numpy.timedelta64(1, "s"))
    if numpy and isinstance(value, numpy.ndarray) and value.ndim and value.dtype.kind in "mM":
        return [encode(item) for item in value]
    if isinstance(value, enum.Enum):
        return encode(value.value)
    if isinstance(value, (float, decimal.Decimal)):
        return encode_number(value)
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, (list, tuple, range)):
        return [encode(item) for item in value]
    if isinstance(value, Mapping):
        fields = {str(key): encode(item) for key, item in value.items()}
        if len(fields) < len(value):
            raise UsageError("the result has a dict with keys that are the same as text")
        return {"object": fields}
    return encode_other(value)


def encode_number(number: float | decimal.Decimal) -> Any:
    if isinstance(number, decimal.Decimal) and number.is_finite():
        return {"decimal": format(number, "f")}
    return number if math.isfinite(number) else {"float": str(float(number))}


def encode_other(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, os.PathLike):
        return {"path": os.path.abspath(value)}
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.timezone.utc).isoformat().replace("+00:00", "Z")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if kind.__module__ == "uuid":
        return str(value)
    if hasattr(kind, "__dataclass_fields__"):
        return encode({field.name: getattr(value, field.name) for field in sys.modules["dataclasses"].fields(value)})
    if frames.is_frame(value):
        raise UsageError("the result has a data frame inside it; return the frame by itself to make a table")
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars.
        return encode(value.tolist())
    raise UsageError(f"a {kind.__name__} cannot be a result; return what JSON can hold, a path or a data frame")
