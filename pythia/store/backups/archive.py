"""The backup file: a zip that holds one JSON document of plain cells."""

import io
import zipfile
import zlib
from typing import Literal

from pydantic import ValidationError

from pythia.errors import BadInput
from pythia.store.database import MIGRATIONS
from pythia.values import Value

# Unpacked. A backup is read in memory, and a small zip can unpack to any size.
MOST_BYTES = 2**30
_MEMBER = "backup.json"
_TOO_LARGE = f"larger than the {MOST_BYTES // 2**30} GB that Pythia restores"


class Table(Value):
    columns: list[str]
    # Each cell as the store writes it in text, and bytes in Base64.
    rows: list[list[str | None]]


class Archive(Value):
    format: Literal[1] = 1
    dataset: str
    # The shape of the tables: the migrations that the store had been through.
    migrations: list[str]
    tables: dict[str, Table]


def damaged() -> BadInput:
    return BadInput(
        "This file is damaged or is not a Pythia backup, so nothing was restored. Choose the zip "
        "file that Pythia made, unchanged."
    )


def require_room(size: float) -> None:
    if size > MOST_BYTES:
        raise BadInput(f"The backup would be {_TOO_LARGE}. Leave out the model's answers.")


def pack(archive: Archive) -> bytes:
    document = archive.model_dump_json().encode()
    require_room(len(document))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr(_MEMBER, document)
    return content.getvalue()


def unpack(file: io.BufferedIOBase) -> Archive:
    newer = BadInput("This backup is from a newer Pythia. Upgrade to restore it.")
    try:
        archive = Archive.model_validate_json(_document(file))
    except ValidationError as error:
        other_format = any(problem["type"] == "literal_error" for problem in error.errors())
        raise (newer if other_format else damaged()) from None
    if set(archive.migrations) - MIGRATIONS.keys():
        raise newer
    return archive


def _document(file: io.BufferedIOBase) -> bytes:
    try:
        with zipfile.ZipFile(file) as packed:
            member = packed.getinfo(_MEMBER)
            if member.file_size > MOST_BYTES:
                raise BadInput(f"This backup is {_TOO_LARGE}. Make one without the answers.")
            # Only this method is unpacked a piece at a time, and so cannot outgrow its stated size.
            if member.compress_type != zipfile.ZIP_DEFLATED:
                raise damaged()
            with packed.open(member) as document:
                return document.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError, OSError):
        raise damaged() from None
