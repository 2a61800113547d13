"""Parquet files, which are read as the pandas frames that they hold."""

from importlib import import_module

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lagsift.reading.arrays import field_columns
from lagsift.reading.encode import fields_of
from lagsift.reading.table import Column, Reading, parsing, require_expanded_size, require_size


def read_parquet(body: bytes, reading: Reading) -> list[Column]:
    """Nested columns are not read: the number of rows does not bound their size."""
    import_module("pandas.core.arrays.arrow.extension_types")  # Teaches pyarrow about periods.
    with parsing("Parquet file"):
        metadata = pq.read_metadata(pa.BufferReader(body))
        # Sizes come from row groups, as pyarrow aborts the process over a damaged column's.
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        rows = max(metadata.num_rows, sum(abs(group.num_rows) for group in groups))
        require_size(rows, metadata.num_columns)
        require_expanded_size(sum(abs(group.total_byte_size) for group in groups))
        require_expanded_size(rows * sum(max(column.length, 0) for column in metadata.schema))
        flat = [field.name for field in metadata.schema.to_arrow_schema() if _is_flat(field.type)]
        table = _measured(body, list(dict.fromkeys(flat)))
        frame = table.to_pandas(date_as_object=False, use_threads=False)
        return field_columns(fields_of(frame) or [], reading)


def _is_flat(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(getattr(kind, "storage_type", kind))


def _measured(body: bytes, names: list[str]) -> pa.Table:
    """Repeated text expands past the stated sizes, so it is measured before it is all spelt out."""
    try:
        table = pq.ParquetFile(pa.BufferReader(body), read_dictionary=names).read(names, False)
    except OSError:  # Delta-encoded text has no dictionary.
        file, batches, size = pq.ParquetFile(pa.BufferReader(body)), [], 0
        for batch in file.iter_batches(1024, columns=names, use_threads=False):
            require_expanded_size(size := size + batch.nbytes)
            batches.append(batch)
        return pa.Table.from_batches(batches)
    coded = [part for cells in table if pa.types.is_dictionary(cells.type) for part in cells.chunks]
    texts = [part for part in coded if not pa.types.is_primitive(part.type.value_type)]
    sizes = (pc.sum(pc.binary_length(part.dictionary).take(part.indices)) for part in texts)
    require_expanded_size(sum(size.as_py() or 0 for size in sizes))
    return table
