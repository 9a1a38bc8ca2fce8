"""This checkout and release 0.1.0, each run through its own command line with a store of its own.

The release is taken from the clone's history. It needs one more package: `pip install ollama`.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd
import psutil

from benchmarks.large_clinic import Counting
from pythia.models import embedder
from pythia.paths import APP_ROOT
from pythia.settings import load_settings

FIRST_RELEASE = "97708d7"
OLD, NEW = "0.1.0", "Now"
_SAMPLING_SECONDS = 0.25


@dataclass(frozen=True)
class Ran:
    out: str
    err: str
    seconds: float
    # Processor time: of the command and its workers, and of the server if that was watched.
    processor_seconds: float
    server_seconds: float
    # The peak of the largest of the command's processes.
    megabytes: float

    @property
    def json(self) -> dict:
        return json.loads(self.out)


@dataclass(frozen=True)
class Version:
    code: Path
    home: Path

    @property
    def env(self) -> dict[str, str]:
        paths = {"PYTHONPATH": str(self.code), "PYTHIA_HOME": str(self.home)}
        return os.environ | paths | {"PYTHIA_EXAMPLE_STUDY": ""}

    def run(self, *arguments: object, server: psutil.Process | None = None) -> Ran:
        command = [sys.executable, "-m", "pythia", *map(str, arguments)]
        before, own, peak = _processor_seconds(server), {}, 0
        served, started = dict(before), time.perf_counter()
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            process = psutil.Popen(command, cwd=self.code, env=self.env, stdout=out, stderr=err)
            while not psutil.wait_procs([process], _SAMPLING_SECONDS)[0]:
                with suppress(psutil.Error):
                    served |= _processor_seconds(server)
                    own |= _processor_seconds(process)
                    peak = max(peak, *(each.memory_info().rss for each in _family(process)))
            seconds = time.perf_counter() - started
            out.seek(0), err.seek(0)
            if process.returncode:
                raise SystemExit(f"`pythia {arguments[0]}` failed in {self.code}:\n{err.read()}")
            serving = sum(served.values()) - sum(before.values())
            return Ran(out.read(), err.read(), seconds, sum(own.values()), serving, peak / 1e6)

    def python(self, code: str) -> None:
        subprocess.run([sys.executable, "-c", code], cwd=self.code, env=self.env, check=True)


@contextmanager
def versions() -> Iterator[dict[str, Version]]:
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=APP_ROOT)
    with tempfile.TemporaryDirectory() as name, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        folder = Path(name)
        files.extractall(folder / "release", filter="data")
        both = {
            OLD: Version(folder / "release", folder / "old"),
            NEW: Version(APP_ROOT, folder / "new"),
        }
        for each in both.values():
            each.home.mkdir(mode=0o700)
            settings = load_settings().model_dump_json(include={"model_threads"})
            (each.home / "settings.json").write_text(settings)
        assert embedder.available(), "The sentence model could not be downloaded."
        shutil.copytree(embedder.folder(), both[NEW].home / embedder.folder().name)
        yield both


@contextmanager
def served(**options: object) -> Iterator[tuple[Counting, dict[str, Version]]]:
    with versions() as both, Counting(**options) as server:
        os.environ["OLLAMA_HOST"] = server.url
        yield server, both


def show(figures: dict[str, dict[str, float]]) -> None:
    """One column for each version or size, and the last against the first."""
    table = pd.DataFrame(figures)
    if len(figures) > 1:
        table["Ratio"] = table.iloc[:, -1] / table.iloc[:, 0]
    digits = {True: "{:,.0f}", False: "{:.3g}"}
    print(table.to_string(float_format=lambda x: digits[x >= 100].format(x), na_rep=""), flush=True)


def errors_of(printed: dict) -> dict[str, float]:
    def error(method: str) -> float:
        results = [each.get(method) or each["pythia"] for each in printed["concepts"].values()]
        return fmean(1 - (each["sensitivity"] + each["specificity"]) / 2 for each in results)

    return {"Held-out error": error("pythia"), "Without the model": error("without_model")}


def tell(name: str, study: Ran) -> None:
    estimate = re.search(r"about .*? model calls.*", study.err)[0]
    print(f"{name}: {study.json['model_calls']:,} requests, after an estimate of {estimate}")
    for concept, found in study.json["concepts"].items():
        asks = f"{len(found.get('questions', [1]))} question(s)"
        print(f"  {concept}: {found['rests_on']}; {asks}.", *found["shortcuts"], flush=True)


def _family(process: psutil.Process | None) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)] if process else []


def _processor_seconds(process: psutil.Process | None) -> dict[int, float]:
    return {each.pid: sum(each.cpu_times()[:2]) for each in _family(process)}
