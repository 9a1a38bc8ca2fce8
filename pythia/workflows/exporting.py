"""Whatever leaves the store as a file is entered in the audit trail."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pythia.errors import BadInput
from pythia.files import whole_file
from pythia.store import audit
from pythia.workflows.people import current_person


def exported(content: bytes, file_name: str, dataset_id: str, who: str) -> bytes:
    _record(io.BytesIO(content), file_name, dataset_id, who)
    return content


@contextmanager
def exporting(path: Path, dataset_id: str) -> Iterator[IO[bytes]]:
    with whole_file(path) as file:
        yield file
        file.flush()  # so that the trail has no export that could not be written
        with Path(file.name).open("rb") as written:
            _record(written, path.name, dataset_id, current_person())


def export_to(path: Path, content: bytes, dataset_id: str) -> None:
    with exporting(path, dataset_id) as file:
        file.write(content)


def require_ending(path: Path, *endings: str) -> None:
    """A slip of the hand must not overwrite the notes themselves."""
    if path.suffix.lower() not in endings:
        raise BadInput(f"End the name {path.name} with {endings[0]}, which is what is written.")


def _record(content: io.BytesIO | io.BufferedReader, name: str, dataset_id: str, who: str) -> None:
    digest, size = hashlib.file_digest(content, "sha256").hexdigest(), content.seek(0, io.SEEK_END)
    audit.record(who, "export", dataset_id, name, f"{size:,} bytes, SHA-256 {digest[:16]}")
