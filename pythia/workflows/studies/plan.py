"""From a user's choices to a frozen plan, and from a plan to a queued study."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from pythia.detectors.checklist import draft
from pythia.detectors.scorer import Source
from pythia.errors import BadInput
from pythia.models.messages import Model
from pythia.notes.concept import Concept
from pythia.notes.corpus import Partition
from pythia.notes.split import why_unusable
from pythia.optimize.search import Rules
from pythia.optimize.shortcuts import PASSAGES
from pythia.store import datasets, jobs, labels, splits, studies
from pythia.store.database import transaction
from pythia.store.jobs import Usage
from pythia.store.splits import Split, SplitKind
from pythia.store.studies import Plan, Study
from pythia.values import Value
from pythia.workflows.datasets.split import (
    carry_over_unblindings,
    completed,
    current_split,
    fix_partitions,
    is_by_patient,
    partitions_of,
)
from pythia.workflows.jobs.queue import enqueue, jobs_of
from pythia.workflows.models import ReadyModel, ready_model
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.estimate import Estimate, estimate
from pythia.workflows.studies.loop import RunStudy


class StudyChoices(Value):
    # None of them: every concept of the data set.
    concepts: tuple[str, ...] = ()
    model: str | None = None
    rules: Rules = Rules()
    # Left unset, these keep the data set's own split.
    split: SplitKind | None = None
    seed: int | None = None
    prompt_only: bool = False
    shortcuts: Literal["measured", "on", "off"] = "measured"
    # For one concept, in place of those stored with it.
    question: str | None = None
    definition: str | None = None
    # For labels by patient: how many of a patient's notes must show it.
    least_notes: int | None = Field(default=None, ge=1)
    # The model that writes critiques and questions. By default, the study's own.
    improver: str | None = None
    # Have a model that can think do so, unless a shortcut shows that it need not.
    thinking: bool = False


@dataclass(frozen=True)
class Draft:
    plan: Plan
    estimate: Estimate
    probe_usage: Usage
    unvalidated: list[str]

    @property
    def remarks(self) -> list[str]:
        told = [f"Left out {name}: {reason}" for name, reason in self.plan.left_out.items()]
        told += [
            f"{name} has too few validation labels, so validate it later, on the Label page."
            for name in self.unvalidated
        ]
        if Source.TERMS in self.plan.sources and Source.SIMILARITY not in self.plan.sources:
            told.append("The sentence model is not installed, so similarity is not used.")
        return told


def draft_study(dataset_id: str, choices: StudyChoices) -> Draft:
    """Check the concepts, probe the model and estimate the work. No study is stored yet."""
    with transaction():
        concepts = chosen_concepts(dataset_id, choices)
        split = split_for(dataset_id, choices)
        notes, given = datasets.notes(dataset_id), labels.labels(dataset_id)
        stored, version = splits.partitions(dataset_id, split), labels.latest_version(dataset_id)
        by_patient = is_by_patient(dataset_id)
    partitions = completed(stored, split, notes, given, concepts, by_patient)
    patient_of = {note.id: note.patient for note in notes}
    reasons = {
        name: why_unusable(given[name], {n: its[n] for n in each.charts(patient_of)}, each.unit)
        for name, each in concepts.items()
        for its in [partitions_of(partitions, name)]
    }
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if len(left_out) == len(concepts):
        told = " ".join(f"{name}: {reason}" for name, reason in list(left_out.items())[:5])
        raise BadInput(f"No concept can be studied yet. {told}")

    ready = ready_model(choices.model, choices.thinking)
    probe = ready.quickest if choices.shortcuts == "on" else ready.probe
    sources = _sources(ready, choices)
    rules = choices.rules.but(
        drop_early=choices.shortcuts != "off",
        measure_shortcuts=choices.shortcuts == "measured" and Source.TERMS in sources,
        improver=_improver(choices.improver) if choices.improver else None,
    )
    harness = probe.harness
    if choices.shortcuts == "on":
        harness = harness.but(passages=PASSAGES, prefilter=True)
    needs_embedder = harness.prefilter or Source.SIMILARITY in sources
    settings = {"embedder": ready.embedder if needs_embedder else None, "weight": rules.weight}
    usable = (concept for name, concept in concepts.items() if name not in left_out)
    plan = Plan(
        dataset=dataset_id,
        label_version=version,
        split=split,
        rules=rules,
        seeds=tuple(draft(each, ready.model, harness).but(**settings) for each in usable),
        sources=sources,
        left_out=left_out,
    )
    data = StudyData(plan, notes, given, partitions)
    later = [name for name in plan.concepts if not data.labelled(Partition.VALIDATION, name).notes]
    return Draft(plan, estimate(data, ready.probe, ready.quickest), ready.usage, later)


def start_study(drafted: Draft) -> Study:
    plan = drafted.plan
    with transaction():
        for earlier in studies.all_studies():
            if earlier.plan == plan and any(job.active for job in jobs_of(earlier.id)):
                return earlier  # a double click, or a second tab
        fix_partitions(plan.dataset, plan.split, plan.concepts)
        carry_over_unblindings(plan.dataset, plan.concepts)
        study = studies.add_study(plan)
        job_id = enqueue(RunStudy(), study.id, plan.dataset)
        jobs.set_usage(job_id, drafted.probe_usage)
    return study


def split_for(dataset_id: str, choices: StudyChoices) -> Split:
    current = current_split(dataset_id)
    return Split(
        kind=choices.split or current.kind,
        seed=current.seed if choices.seed is None else choices.seed,
    )


def chosen_concepts(dataset_id: str, choices: StudyChoices) -> dict[str, Concept]:
    known, wanted = datasets.concepts(dataset_id), choices.concepts
    if not known:
        raise BadInput("These notes have no labels yet. Add some on the Label page.")
    spelled = {name.casefold(): name for name in known} | {name: name for name in known}
    names = [spelled.get(name) or spelled.get(name.strip().casefold()) for name in wanted]
    for asked, name in zip(wanted, names, strict=True):
        if name is None:
            raise BadInput(f"There is no concept {asked!r}. Choose from: {', '.join(known)}.")
    chosen = {name: known[name] for name in filter(None, names)} or known
    words = choices.model_dump(include={"question", "definition"}, exclude_none=True)
    if words and len(chosen) > 1:
        raise BadInput(
            "A question or a definition is for one concept. Name the one that it is for."
        )
    if choices.least_notes and any(each.unit == "note" for each in chosen.values()):
        raise BadInput("A number of notes needed is for concepts that are labelled by patient.")
    changes = {field: text.strip() for field, text in words.items()}
    changes |= choices.model_dump(include={"least_notes"}, exclude_none=True)
    return {name: each.but(**changes) for name, each in chosen.items()}


def _improver(name: str) -> Model:
    """It writes only a few texts a round, so it thinks if it can."""
    model = ready_model(name).model
    return model.but(thinking="always") if model.thinking == "optional" else model


def _sources(ready: ReadyModel, choices: StudyChoices) -> tuple[Source, ...]:
    if choices.rules.method == "published":
        return ()
    if choices.prompt_only:
        return (Source.PROMPT,)
    return (Source.PROMPT, Source.TERMS, *[Source.SIMILARITY] * bool(ready.embedder))
