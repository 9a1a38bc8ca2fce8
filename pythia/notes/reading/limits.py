"""How much is read before a file is refused."""

from pythia.errors import BadInput

# For what is held in memory at once, after unpacking. A streamed table may be of any size.
MAX_BYTES = 1_000_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 100_000_000
MAX_NOTE_CHARACTERS = 2_000_000
# Notes pack to a tenth of their size or so; only a zip bomb packs this well.
MAX_PACKING = 300


def stated_limits() -> str:
    return (
        f"Up to {MAX_BYTES // 10**6:,} MB once unpacked, {MAX_ROWS:,} rows, "
        f"and {MAX_NOTE_CHARACTERS:,} characters in a note."
    )


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise BadInput(
            f"{name} holds more than {MAX_BYTES // 10**6:,} MB, the most that is read at once; "
            "import fewer notes, or use a CSV, JSON Lines or Parquet file for screening."
        )


def check_rows(name: str, count: int) -> None:
    if count > MAX_ROWS:
        raise BadInput(f"{name} holds more than {MAX_ROWS:,} rows or files; import fewer notes.")


def too_long(place: str) -> BadInput:
    return BadInput(
        f"{place}: a note is longer than {MAX_NOTE_CHARACTERS:,} characters; "
        "divide it, or close its quotation mark if one is left open."
    )
