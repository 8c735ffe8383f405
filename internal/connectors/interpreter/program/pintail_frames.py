"""Data frames to and from Parquet. Each library is imported only when it is needed."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

# The rows in each of DuckDB's own row groups, which it reads in parallel.
ROW_GROUP = 122_880

FRAME_TYPES = {
    "pandas": {"DataFrame", "Series"},
    "polars": {"DataFrame", "LazyFrame", "Series"},
    "pyarrow": {"Table", "RecordBatch", "RecordBatchReader"},
}


class UsageError(Exception):
    """A mistake that a traceback would not help to explain."""


class Wanted:
    """What a parameter's annotation asks for."""

    def __init__(self, parameter: str, annotation: object, function: Callable[..., Any]) -> None:
        self.parameter, self.annotation, self.function = parameter, annotation, function

    @functools.cached_property
    def text(self) -> str:
        """The annotation with its names in full. It is not evaluated, as it may be only for a type checker."""
        if isinstance(self.annotation, type) and not hasattr(self.annotation, "__args__"):
            return repr(self.annotation)
        scope = getattr(inspect.unwrap(self.function), "__globals__", {})
        imports = imported_names(scope["__file__"]) if "__file__" in scope else {}

        def in_full(name: re.Match[str]) -> str:
            return imports.get(name[0]) or (repr(scope[name[0]]) if name[0] in scope else name[0])

        return re.sub(r"(?<![\w.])\w+", in_full, str(self.annotation))

    @functools.cached_property
    def kind(self) -> str | None:
        """The kind of frame that the annotation names, if it names one."""
        for kind, pattern in (
            ("lazy", r"\bLazyFrame\b"),
            ("polars", r"\b(polars|pl)\.[\w.]*DataFrame\b"),
            ("arrow", r"\b(pyarrow|pa)\.[\w.]*Table\b"),
            ("pandas", r"\bDataFrame\b"),
        ):
            if re.search(pattern, self.text):
                return kind
        return None

    @functools.cached_property
    def is_one_frame(self) -> bool:
        collection = r"\b(list|tuple|dict|sequence|iterable|collection|mapping)\["
        return self.kind is not None and not re.search(collection, self.text, re.IGNORECASE)


@functools.cache
def imported_names(path: str) -> dict[str, str]:
    """What each name that a file imports stands for, whether or not the import has run."""
    with open(path, "rb") as file:
        nodes = ast.walk(ast.parse(file.read()))
    names = {}
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names.update({alias.asname or alias.name: prefix + alias.name for alias in node.names})
    return {name: full for name, full in names.items() if full.partition(".")[0] in FRAME_TYPES}


def read(file: str, durations: list[str], wanted: Wanted) -> Any:
    """Reads a table, whose durations are counts of microseconds."""
    if wanted.kind in ("polars", "lazy"):
        import polars as pl

        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False).cast(dict.fromkeys(durations, pl.Duration))
        return scan if wanted.kind == "lazy" else scan.collect()
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = cast(pq.ParquetFile(file).read(), dict.fromkeys(durations, pa.duration("us")))
    return table if wanted.kind == "arrow" else to_pandas(table)


def of_records(records: list[dict[str, Any]], wanted: Wanted) -> Any:
    """Makes a frame of a list of objects."""
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    if wanted.kind in ("polars", "lazy"):
        import polars as pl

        frame = pl.DataFrame(columns, strict=False)
        return frame.lazy() if wanted.kind == "lazy" else frame
    import pyarrow as pa

    table = pa.table(columns)
    return table if wanted.kind == "arrow" else to_pandas(table)


def unite(parts: list[Any], wanted: Wanted) -> Any:
    """Stacks frames, matching their columns by name."""
    if wanted.kind == "pandas":
        import pandas as pd

        # A column that some parts lack gains nulls, which plain integers cannot hold.
        shared = set.intersection(*(set(part.columns) for part in parts))
        for part in parts:
            for name in set(part.select_dtypes("integer").columns) - shared:
                part[name] = part[name].convert_dtypes()
        return pd.concat(parts, ignore_index=True)
    if wanted.kind == "arrow":
        import pyarrow as pa

        return pa.concat_tables(parts, promote_options="permissive")
    import polars as pl

    return pl.concat(parts, how="diagonal_relaxed")


def cast(table: Any, types: dict[str, Any]) -> Any:
    for name, kind in types.items():
        table = table.set_column(table.schema.get_field_index(name), name, table[name].cast(kind))
    return table


def to_pandas(table: Any) -> Any:
    """Uses NumPy's types, except where they would turn integers into floats or booleans into objects."""
    import pandas as pd
    import pyarrow as pa

    special = {}
    for name, column in zip(table.column_names, table.columns):
        if pa.types.is_nested(column.type):
            special[name] = pd.arrays.ArrowExtensionArray(column)
        elif column.null_count and pa.types.is_boolean(column.type):
            special[name] = pd.BooleanDtype().__from_arrow__(column)
        elif column.null_count and pa.types.is_integer(column.type):
            nullable = str(column.type).replace("uint", "UInt").replace("int", "Int")
            special[name] = pd.api.types.pandas_dtype(nullable).__from_arrow__(column)
    frame = table.select([name for name in table.column_names if name not in special]).to_pandas()
    for name, array in special.items():
        frame.insert(table.schema.get_field_index(name), name, array)
    return frame


def library_of(value: object) -> str | None:
    for kind in type(value).__mro__:
        library = kind.__module__.partition(".")[0]
        if kind.__name__ in FRAME_TYPES.get(library, ()):
            return library
    return None


def is_frame(value: object) -> bool:
    return library_of(value) is not None


def write(frame: Any, file: str) -> list[str]:
    """Writes a frame. Parquet has no durations, so they go as text, and their columns are returned."""
    if library_of(frame) == "polars":
        return write_polars(frame, file)
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = from_pandas(frame) if library_of(frame) == "pandas" else pa.table(frame)
    check_columns(table.column_names)
    durations = [field.name for field in table.schema if pa.types.is_duration(field.type)]
    for name in durations:
        import pyarrow.compute as pc

        counts = table[name].cast(pa.duration("us")).cast(pa.int64()).cast(pa.string())
        text = pc.binary_join_element_wise(counts, "microseconds", " ")
        table = table.set_column(table.schema.get_field_index(name), name, text)
    repetitive = [field.name for field in table.schema if not pa.types.is_primitive(field.type)]
    pq.write_table(table, file, ROW_GROUP, compression="none", use_dictionary=repetitive, write_statistics=False)
    return durations


def write_polars(frame: Any, file: str) -> list[str]:
    import polars as pl

    lazy = (frame.to_frame(frame.name or "value") if isinstance(frame, pl.Series) else frame).lazy()
    schema = lazy.collect_schema()
    check_columns(schema.names())
    durations = [name for name, kind in schema.items() if kind == pl.Duration]
    texts = [pl.col(name).dt.total_microseconds().cast(pl.String) + " microseconds" for name in durations]
    # Parquet would keep these as bytes.
    wide = [pl.col(name).cast(pl.Decimal(38, 0)) for name, kind in schema.items() if str(kind).endswith("Int128")]
    lazy.with_columns(texts + wide).sink_parquet(file, compression="snappy", row_group_size=ROW_GROUP)
    return durations


def from_pandas(frame: Any) -> Any:
    import pandas as pd
    import pyarrow as pa

    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    labels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    frame = frame.set_axis(["_".join(str(part) for part in label if part != "") for label in labels], axis=1)
    meaningful = [level for level in range(frame.index.nlevels) if is_meaningful(frame, level)]
    if meaningful:
        frame = frame.reset_index(meaningful, allow_duplicates=True)
    check_columns(list(map(str, frame.columns)))
    # Arrow would keep these as bare numbers.
    as_text = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.PeriodDtype) or is_binned(kind)]
    for name in as_text:
        frame[name] = frame[name].astype("string")
    try:
        return pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        reason = "; ".join(map(str, reversed(error.args)))
        raise UsageError(f"each column of the returned frame must have one type: {reason}") from None


def is_binned(kind: Any) -> bool:
    return str(getattr(getattr(kind, "categories", None), "dtype", kind)).startswith("interval")


def is_meaningful(frame: Any, level: int) -> bool:
    """Whether a level of the index is more than row numbers, or a copy of a column."""
    index = frame.index.get_level_values(level)
    if index.name is None:
        return len(index) > 0 and index.dtype.kind not in "iu"
    return index.name not in frame.columns or list(index) != list(frame[index.name])


def check_columns(names: list[str]) -> None:
    if not names:
        raise UsageError("the returned frame has no columns, and a table needs one")
    folded = [name.lower() for name in names]
    if len(set(folded)) < len(folded):
        repeated = next(name for name in names if folded.count(name.lower()) > 1)
        raise UsageError(f'the returned frame has two columns called "{repeated}"; rename one')
