"""Every page and command at the paper's size, or at a multiple of it, with a scripted model.

    python -m benchmarks.features [--notes 400] [--rewrites 7]

The notes have 8,000 characters and 72 concepts. A page is timed in a real browser, from the click
in the menu until it is drawn: on the first visit after the app starts, and on the next.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.large_clinic import fallible_reader, write_large_notes
from pythia.store import datasets, studies
from pythia.workflows.jobs.queue import job_now, jobs_of
from pythia.workflows.studies.summary import summary
from tests.support.browser import open_browser, open_page, running_app, settle, visit
from tests.support.clinic import start
from tests.support.scripted_ollama import ScriptedOllama

# Notes when each run of the script is asked for, and when the page last changed after it.
WATCH = """() => {
    window.runs = [];
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        window.runs.push([performance.now(), performance.now()]);
        this.onwatch ??= this.addEventListener("message", changed) ?? true;
        send.call(this, data);
    };
    const changed = () => window.runs.length && (window.runs.at(-1)[1] = performance.now());
    new MutationObserver(changed).observe(document.body, { subtree: true, childList: true });
}"""
TAKE_RUNS = "() => window.runs.splice(0).map(([from, to]) => (to - from) / 1000)"


def command_seconds(*arguments: object) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "pythia", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def megabytes(word: str) -> float:
    """The memory of the child processes that have this word in their command."""
    sizes = [0]
    for child in psutil.Process().children():
        try:
            sizes += [child.memory_info().rss] * (word in child.cmdline()[1:4])
        except psutil.Error:
            continue
    return max(sizes) / 1e6


def watch_the_study(page, link: str, job_id: str) -> None:
    peak, refreshes = 0.0, []
    while (job := job_now(job_id)).active:
        peak = max(peak, megabytes("pythia.workflows.jobs.worker"))
        if not refreshes and job.stage.startswith("Round 1"):
            visit(page, link, "live")
            page.evaluate(WATCH)
            page.wait_for_timeout(15_000)
            refreshes = page.evaluate(TAKE_RUNS)[:-1]
            page.goto("about:blank")
        time.sleep(2)
    print(f"Study: {job.state} in {job.seconds:.0f} s, {job.model_calls:,} requests {job.message}")
    print(f"Worker: {peak:.0f} MB at most")
    if refreshes:
        print(f"Live refresh while it writes: median {statistics.median(refreshes):.2f} s")


def time_a_study(page, file: Path, rewrites: int) -> None:
    print(f"pythia import: {command_seconds('import', file):.2f} s")
    rounds = {"max_rewrites": rewrites, "max_rejections": rewrites + 1}
    study = start(datasets.all_datasets()[0].id, shortcuts="on", **rounds)
    with running_app() as link:
        watch_the_study(page, link, jobs_of(study.id)[0].id)


def time_pages(page, link: str) -> None:
    visit(page, link)
    page.evaluate(WATCH)
    links = page.get_by_test_id("stSidebarNavLink")
    seconds: dict[str, list[float]] = {}
    for item in [*links.all()[::-1], *links.all()[::-1]]:
        item.click()
        settle(page)
        assert not page.get_by_text("Something went wrong").count(), item.inner_text()
        seconds.setdefault(item.inner_text(), []).append(sum(page.evaluate(TAKE_RUNS)))
    for name, (first, second) in reversed(seconds.items()):
        print(f"{name}: {first:.2f} s, then {second:.2f} s")
    print(f"App: {megabytes('streamlit'):.0f} MB")


def time_commands(folder: Path, file: Path, totals: dict) -> None:
    lexicon = next(iter(totals["concepts"].values()))["lexicon_detector"]
    for arguments in (
        ["--help"],
        ["list"],
        ["report", totals["study"], "--out", folder / "report.html"],
        ["backup", totals["study"], "--out", folder / "backup.zip"],
        ["screen", file, "--detector", lexicon, "--out", folder / "flags.csv"],
    ):
        print(f"pythia {arguments[0]}: {command_seconds(*arguments):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=400)
    parser.add_argument("--rewrites", type=int, default=7)
    parser.add_argument("--home", type=Path, help="Keep the study here, or use the one kept.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ScriptedOllama(fallible_reader) as ollama:
        folder, file = Path(name), Path(name, "notes.csv")
        os.environ |= {"PYTHIA_HOME": str(given.home or folder / "home")}
        os.environ |= {"OLLAMA_HOST": ollama.url, "PYTHIA_EXAMPLE_STUDY": ""}
        write_large_notes(file, given.notes)
        with open_browser() as browser, open_page(browser) as page:
            if not studies.all_studies():
                time_a_study(page, file, given.rewrites)
            with running_app() as link:
                time_pages(page, link)
        time_commands(folder, file, summary(studies.all_studies()[0]))


if __name__ == "__main__":
    main()
