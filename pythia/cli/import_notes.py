"""`pythia import`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pythia.cli.console import AsJson, print_json, remark, say
from pythia.cli.import_flags import with_import_flags

if TYPE_CHECKING:
    from pythia.notes.reading.choices import Choices
    from pythia.store.datasets import Dataset

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Notes, and any separate labels or spans.")
]


@with_import_flags
def import_notes(files: Files, *, as_json: AsJson = False, choices: "Choices") -> None:
    """Store notes and their labels as a data set."""
    from pythia.report.wording import percent
    from pythia.workflows.datasets.importing import stored_tallies

    dataset = imported(files, choices)
    tallies = stored_tallies(dataset)
    if as_json:
        concepts = {concept: asdict(tally) for concept, tally in tallies.items()}
        return print_json({"dataset": dataset.id, "notes": dataset.notes, "concepts": concepts})
    say(f"Data set {dataset.id} has {dataset.notes:,} notes.")
    for concept, tally in tallies.items():
        say(
            f"  {concept}: {tally.present:,} present ({percent(tally.prevalence)}), "
            f"{tally.absent:,} absent, {tally.unlabelled:,} unlabelled"
        )
    return None


def imported(files: list[Path], choices: "Choices") -> "Dataset":
    from pythia.notes.reading.reader import Source, read_corpus
    from pythia.workflows.datasets.importing import import_corpus

    reading = read_corpus([Source.at(file) for file in files], choices)
    for sentence in reading.remarks:
        remark(sentence)
    return import_corpus(reading.corpus, files[0].absolute().name)
