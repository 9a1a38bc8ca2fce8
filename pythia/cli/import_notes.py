"""`pythia import`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pythia.cli.console import AsJson, print_json, remark, say
from pythia.cli.import_flags import with_import_flags

if TYPE_CHECKING:
    from pythia.notes.reading.choices import Choices
    from pythia.notes.reading.reader import Reading
    from pythia.store.datasets import Dataset

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Notes, and any separate labels or spans.")
]
Into = Annotated[
    str | None, typer.Option(metavar="DATASET", help="Add to the data set with this id.")
]


@with_import_flags
def import_notes(
    files: Files, *, into: Into = None, as_json: AsJson = False, choices: "Choices"
) -> None:
    """Store notes and their labels as a data set."""
    from pythia.report.wording import percent
    from pythia.workflows.datasets.importing import stored_tallies

    dataset = _added(files, choices, into) if into else imported(files, choices)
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
    from pythia.workflows.datasets.importing import import_corpus

    return import_corpus(_read(files, choices).corpus, files[0].absolute().name)


def _added(files: list[Path], choices: "Choices", dataset_id: str) -> "Dataset":
    from pythia.workflows.datasets.adding import add_to_dataset

    addition = add_to_dataset(dataset_id, _read(files, choices))
    for sentence in addition.remarks:
        remark(sentence)
    return addition.dataset


def _read(files: list[Path], choices: "Choices") -> "Reading":
    from pythia.notes.reading.reader import Source, read_corpus

    reading = read_corpus([Source.at(file) for file in files], choices)
    for sentence in reading.remarks:
        remark(sentence)
    return reading
