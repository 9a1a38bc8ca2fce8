"""Whatever leaves the store as a file is entered in the audit trail."""

import hashlib
from pathlib import Path

from pythia.errors import BadInput
from pythia.files import whole_file
from pythia.store import audit
from pythia.workflows.people import current_person


def exported(content: bytes, file_name: str, dataset_id: str, who: str) -> bytes:
    digest = hashlib.sha256(content).hexdigest()[:16]
    audit.record(who, "export", dataset_id, file_name, f"{len(content):,} bytes, SHA-256 {digest}")
    return content


def export_to(path: Path, content: bytes, dataset_id: str) -> None:
    with whole_file(path) as file:
        file.write(content)
        file.flush()  # so that the trail has no export that could not be written
        exported(content, path.name, dataset_id, current_person())


def require_ending(path: Path, *endings: str) -> None:
    """A slip of the hand must not overwrite the notes themselves."""
    if path.suffix.lower() not in endings:
        raise BadInput(f"End the name {path.name} with {endings[0]}, which is what is written.")
