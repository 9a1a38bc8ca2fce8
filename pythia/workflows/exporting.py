"""Whatever leaves the store as a file is entered in the audit trail."""

import hashlib

from pythia.store import audit


def exported(content: bytes, file_name: str, dataset_id: str, who: str) -> bytes:
    digest = hashlib.sha256(content).hexdigest()[:16]
    audit.record(who, "export", dataset_id, file_name, f"{len(content):,} bytes, SHA-256 {digest}")
    return content
