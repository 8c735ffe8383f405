"""Writes the Parquet files that DuckDB cannot. Run it in this folder, with pyarrow installed."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

ZONED = pa.timestamp("ns", "UTC")
NOON = 1_767_268_800_000_000_000


def write(name: str, columns: dict[str, pa.Array], int96: bool = False) -> None:
    pq.write_table(pa.table(columns), f"{name}.parquet", row_group_size=1, use_deprecated_int96_timestamps=int96, write_statistics=False)


write("wide_decimal", {"id": pa.array([1]), "line": pa.array([{"price": Decimal("19.99")}], pa.struct({"price": pa.decimal256(40, 2)}))})
write("durations", {unit: pa.array([90_000, None, -1000], pa.duration(unit)) for unit in ("s", "ms", "us", "ns")})
write("fine_duration", {"took": pa.array([1500], pa.duration("ns"))})
write("nested_duration", {"laps": pa.array([[5]], pa.list_(pa.duration("s")))})
write("zoned", {"tags": pa.array([[1], [2]]), "seen": pa.array([NOON + 1000, None], ZONED)})
write("zoned_nanos", {"tags": pa.array([[1], [2]]), "seen": pa.array([NOON, NOON + 1], ZONED)})
write("nested_nanos", {"visits": pa.array([[NOON + 100]], pa.list_(ZONED))})
write("int96", {"seen": pa.array([NOON + 123_456_000, None], pa.timestamp("ns"))}, int96=True)
write("int96_nanos", {"seen": pa.array([NOON, NOON + 123_456_500], pa.timestamp("ns"))}, int96=True)
