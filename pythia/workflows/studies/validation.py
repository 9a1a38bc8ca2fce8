"""A look at the validation notes: the chosen detectors and their comparators, side by side."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pythia.detectors.detector import Focus, unwatched
from pythia.detectors.evaluation import LabelledNotes, evaluate
from pythia.detectors.registry import COMPARATORS, AnyDetector
from pythia.errors import ModelUnavailable
from pythia.models.messages import ModelClient
from pythia.notes.corpus import Partition
from pythia.stats.evaluation import BERT, PYTHIA, SEED, Evaluation
from pythia.store import audit, splits, validations
from pythia.store.database import now, transaction
from pythia.store.studies import Study
from pythia.store.validations import Look, Result
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.people import current_person
from pythia.workflows.studies.data import StudyData

# These do not change with Pythia's detector, so a study's next look keeps them.
_CARRIED_OVER = (SEED, BERT)


class Entry(NamedTuple):
    """One concept's detectors by method, each with its evaluation on the development notes."""

    trial: int
    methods: Mapping[str, tuple[AnyDetector, Evaluation]]

    @property
    def concept(self) -> str:
        return self.methods[PYTHIA][0].concept.name


def validate(run: JobRun, study: Study, data: StudyData, entries: Sequence[Entry]) -> None:
    """One look for each entry or, if anything fails, none at all."""
    run.begin("Validating on notes that the loop has not seen")
    results = held_out_results(run.client, data, entries, run.focus)
    for concept, its in results.items():
        for result in its.values():
            _require_answers(concept, result)
        if last := validations.current_look(study.id, concept):
            its |= _carried_over(
                run.client, last, data.labelled(Partition.VALIDATION, concept), its
            )
    with transaction():
        for entry in entries:
            if entry.concept in results:
                take_look(run, study, entry.concept, entry.trial, results[entry.concept])


def held_out_results(
    client: ModelClient, data: StudyData, entries: Sequence[Entry], focus: Focus = unwatched
) -> dict[str, dict[str, Result]]:
    """By concept and method; neither stored nor counted as a look."""
    concepts = [entry.concept for entry in entries]
    learnt, held_out = (
        {c: data.labelled(partition, c) for c in concepts}
        for partition in (Partition.DEVELOPMENT, Partition.VALIDATION)
    )
    methods = {
        name: {**entry.methods, **_comparators(client, data, name, learnt[name])}
        for name, entry in zip(concepts, entries, strict=True)
        if held_out[name].notes
    }
    work = [(each, held_out[name]) for name, its in methods.items() for each, _ in its.values()]
    scored = iter(evaluate(client, work, focus))
    return {
        name: {
            method: Result(detector=detector, development=development, validation=next(scored))
            for method, (detector, development) in its.items()
        }
        for name, its in methods.items()
    }


def take_look(
    run: JobRun, study: Study, concept: str, trial: int, results: Mapping[str, Result]
) -> None:
    """Store, number and audit it, unless the job did so just before it was killed."""
    dataset = study.plan.dataset
    with transaction():
        earlier = validations.looks(dataset, concept)
        if any(each.job == run.job.id for each in earlier):
            return
        look = Look(
            dataset=dataset,
            study=study.id,
            concept=concept,
            job=run.job.id,
            number=earlier[-1].number + 1 if earlier else 1,
            trial=trial,
            exploratory=False,
            happened_at=now(),
            results=dict(results),
        )
        if unblindings := splits.unblindings(dataset, concept):
            blind = (each for each in earlier if each.happened_at < unblindings[0].happened_at)
            look = look.but(exploratory=look.detector.id not in {e.detector.id for e in blind})
        validations.add_look(look)
        detail = f"look {look.number}, detector {look.detector.id}, study {study.id}"
        audit.record(current_person(), "validation look", dataset, concept, detail)


def _comparators(
    client: ModelClient, data: StudyData, name: str, development: LabelledNotes
) -> dict[str, tuple[AnyDetector, Evaluation]]:
    fitted = [kind.fit(data.plan.concept(name), development) for kind in COMPARATORS]
    scored = evaluate(client, [(each, development) for each in fitted])
    return {each.kind: (each, its) for each, its in zip(fitted, scored, strict=True)}


def _require_answers(concept: str, result: Result) -> None:
    """A few notes may go unanswered. Far more than in development is a failure, not a result."""
    before, now = result.development.counts, result.validation.counts
    bearable = min(0.1 + 2 * before.unanswered / before.total, 0.5)
    if now.unanswered > max(bearable * now.total, 2):
        raise ModelUnavailable(
            f"The model gave no readable answer for {now.unanswered:,} of {now.total:,} validation "
            f"{result.validation.unit}s about {concept}, so nothing was scored and no look was "
            "spent. Check the model, then resume."
        )


def _carried_over(
    client: ModelClient, last: Look, held_out: LabelledNotes, new: Mapping[str, Result]
) -> dict[str, Result]:
    """Where notes have been labelled since, those that need no model are scored again."""
    kept = {m: each for m, each in last.results.items() if m in _CARRIED_OVER and m not in new}
    same_labels = last.validation.truth == new[PYTHIA].validation.truth
    if same_labels and set(last.validation.note_ids) <= held_out.labels.keys():
        return kept
    return {
        method: each.but(validation=evaluate(client, [(detector, held_out)])[0])
        for method, each in kept.items()
        if (detector := each.detector)
        and not (detector.obstacle or detector.outdated or detector.models)
    }
