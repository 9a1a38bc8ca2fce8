"""How busy a study keeps a scripted server that has 4 slots and answers in 50 ms.

python -m benchmarks.capacity
"""

import os
import tempfile
import time
from pathlib import Path

from benchmarks.large_clinic import fallible_reader
from benchmarks.studies import corpus_in
from pythia.paths import ASSETS
from pythia.settings import Settings, save_settings
from pythia.workflows.datasets.importing import import_corpus
from pythia.workflows.jobs.queue import jobs_of, wait_for
from tests.support.clinic import start
from tests.support.scripted_ollama import ScriptedOllama

SLOTS = 4
REPLY_SECONDS = 0.05


def main() -> None:
    server = ScriptedOllama(fallible_reader, slots=SLOTS, delay=REPLY_SECONDS)
    with tempfile.TemporaryDirectory() as home, server:
        os.environ |= {"PYTHIA_HOME": home, "OLLAMA_HOST": server.url}
        save_settings(Settings(parallel_requests=SLOTS))
        dataset = import_corpus(corpus_in(Path(ASSETS / "example_notes.csv")), "Example")
        study, started = start(dataset.id, max_rewrites=2), time.perf_counter()
        job = wait_for(jobs_of(study.id)[0].id)
        seconds = time.perf_counter() - started
    capacity = seconds * SLOTS / REPLY_SECONDS
    print(f"{job.model_calls:,} requests in {seconds:.1f} s, the worker's start included: ", end="")
    print(f"{job.model_calls / capacity:.1%} of the server's capacity")


if __name__ == "__main__":
    main()
