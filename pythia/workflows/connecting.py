"""Connecting to Ollama for work on notes."""

from pythia.models.address import host_of, is_local
from pythia.models.connection import connect
from pythia.models.server import Server
from pythia.store import audit
from pythia.workflows.people import current_person


def audited_connection(dataset_id: str = "", subject: str = "") -> Server:
    """An Ollama on another machine is entered in the audit trail."""
    server = connect()
    if not is_local(server.url):
        host = host_of(server.url)
        audit.record(current_person(), audit.SENT_ELSEWHERE, dataset_id, subject, host)
    return server
