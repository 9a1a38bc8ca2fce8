"""The `pythia` command, run in the test's own process."""

import sys
from typing import NamedTuple

import pytest

from pythia.cli import main
from pythia.workflows.jobs import queue, worker


class Ran(NamedTuple):
    failed: bool
    out: str
    err: str


@pytest.fixture
def pythia(monkeypatch, capsys, inline_worker):
    """Queued jobs run when the command starts to wait for them."""
    wait_for = queue.wait_for
    monkeypatch.setattr(queue, "wait_for", lambda *job: worker.work() or wait_for(*job))

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["pythia", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main.main()
        out, err = capsys.readouterr()
        code = ending.value.code
        return Ran(bool(code), out, err + (code if isinstance(code, str) else ""))

    return command
