"""Parquet, read a batch at a time."""

from collections.abc import Iterator

from pythia.errors import BadInput
from pythia.notes.reading.records import Record, record_table
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Table


def read_parquet(source: Source) -> Table:
    import pyarrow
    import pyarrow.parquet

    def records() -> Iterator[tuple[int, Record]]:
        with source.binary() as stream:
            try:
                # Without a buffer size, a whole row group is read into memory at once.
                file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
                batches = file.iter_batches(batch_size=256, use_threads=False)
                yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
            except pyarrow.ArrowException:
                raise BadInput(
                    f"{source.name} is damaged or is not a Parquet file; export it again."
                ) from None

    return record_table(source.name, records, "row", whole=False)
