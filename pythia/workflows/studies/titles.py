"""How data sets, studies and models are named on a screen or in a report."""

import datetime
from collections.abc import Sequence

from pythia.models.messages import Model
from pythia.notes.catalogue import readable
from pythia.report.wording import counted
from pythia.store import datasets
from pythia.store.datasets import Dataset
from pythia.store.studies import Study
from pythia.workflows.studies.shortcuts import shortcuts_in_words


def model_title(model: Model) -> str:
    return f"{model.name} (a small demo model)" if model.demo else model.name


def dataset_title(dataset: Dataset) -> str:
    origin = ", synthetic and model-written" if dataset.synthetic else ""
    return f"{dataset.name} ({counted(dataset.notes, 'note')}{origin}) · {dataset.id[:4]}"


def study_titles(studies: Sequence[Study]) -> dict[str, str]:
    names = {each.id: each.name for each in datasets.all_datasets()}
    return {
        each.id: " · ".join(
            [study_subject(each), names[each.plan.dataset], local_time(each.created_at), each.id]
        )
        for each in studies
    }


def local_time(stored: datetime.datetime) -> str:
    moment = stored.replace(tzinfo=datetime.UTC).astimezone()
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def study_subject(study: Study) -> str:
    concepts = study.plan.concepts
    if len(concepts) > 2:
        return counted(len(concepts), "concept")
    return " and ".join(map(readable, concepts))


def study_caption(study: Study) -> str:
    rules = study.plan.rules
    method = "the paper's method" if rules.method == "published" else f"weight {rules.weight:g}"
    shortcuts = shortcuts_in_words(study.plan.seeds)
    return " ".join([f"Model {model_title(study.plan.model)}, {method}.", *shortcuts])
