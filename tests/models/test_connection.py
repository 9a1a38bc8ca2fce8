import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from pythia.errors import ModelUnavailable
from pythia.models import private
from pythia.models.connection import connect, find_server, stop_private_server

SERVE = f"""
import os, sys, time
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.support.scripted_ollama import ScriptedOllama
with ScriptedOllama(port=int(os.environ["OLLAMA_HOST"].rpartition(":")[2])):
    time.sleep(60)
"""


@pytest.fixture
def program():
    """A scripted server installed where Pythia's own Ollama would be."""
    if sys.platform == "win32":
        pytest.skip("The stand-in program is a script with a #! line.")
    path = private.folder() / "program" / "bin" / "ollama"
    path.parent.mkdir(parents=True)
    path.write_text(f"#!{sys.executable}{SERVE}")
    path.chmod(0o700)
    (private.folder() / "installed").touch()
    yield path
    stop_private_server()


def private_process():
    return psutil.Process(json.loads((private.folder() / "server.json").read_text())["pid"])


def test_with_no_ollama_the_advice_is_to_set_up():
    assert find_server() is None
    with pytest.raises(ModelUnavailable, match="run `pythia setup`"):
        connect()


def test_the_users_own_ollama_is_preferred_unless_too_old(ollama, program, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    assert connect().url == ollama.url
    ollama.version = "0.12.1"
    assert connect().url != ollama.url


def test_an_institutions_server_is_never_swapped_for_the_private_one(program, monkeypatch):
    monkeypatch.setattr("pythia.models.connection.is_local", lambda _: False)
    with pytest.raises(ModelUnavailable, match="No Ollama answers"):
        connect()


def test_the_private_server_starts_once_and_privately(program, pythia_home, monkeypatch):
    monkeypatch.setenv("OLLAMA_DEBUG", "2")
    monkeypatch.setenv("OLLAMA_DEBUG_LOG_REQUESTS", "1")
    with ThreadPoolExecutor() as pool:
        (url,) = set(pool.map(lambda _: connect().url, range(3)))
    process = private_process()
    environment = process.environ()
    assert url.startswith("http://127.0.0.1:")
    assert environment["OLLAMA_NO_CLOUD"] == "1"
    assert not any(name.startswith("OLLAMA_DEBUG") for name in environment)
    assert all(pythia_home in Path(environment[name]).parents for name in ("HOME", "OLLAMA_MODELS"))
    stop_private_server()
    assert not process.is_running()


def test_a_private_server_that_died_is_brought_back(program):
    connect()
    first = private_process()
    first.kill()
    first.wait()
    assert connect().version() == "0.24.0"
    assert private_process() != first


def test_another_program_on_the_old_port_is_not_trusted(program, ollama):
    stale = {"pid": psutil.Process().pid, "url": ollama.url}
    (private.folder() / "server.json").write_text(json.dumps(stale))
    assert connect().url != ollama.url
    assert ollama.traffic == []


def test_a_server_that_cannot_start_points_to_its_log(program):
    program.write_text(f"#!{sys.executable}\nraise SystemExit(1)")
    with pytest.raises(ModelUnavailable, match=r"server\.log"):
        connect()
