"""Parquet with typed columns, written a group of rows at a time."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, BinaryIO

from ugcmill.core.batches import batched
from ugcmill.core.errors import MissingExtraError

GROUP = 5000  # rows


def write_parquet_rows(
    columns: Mapping[str, type], rows: Iterable[list[Any]], stream: BinaryIO
) -> None:
    """Write rows as Parquet, with columns of the given types."""
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise MissingExtraError("parquet", "Parquet") from None
    types = {
        str: pa.string(),
        float: pa.float64(),
        int: pa.int64(),
        bool: pa.bool_(),
        date: pa.date32(),
        datetime: pa.timestamp("us", "UTC"),
        list: pa.list_(pa.string()),
    }
    schema = pa.schema((name, types[kind]) for name, kind in columns.items())
    with ParquetWriter(stream, schema, compression="zstd") as writer:
        for group in batched(rows, GROUP):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))
