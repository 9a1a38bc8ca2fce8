"""Making a study's board report from the store alone."""

from collections.abc import Collection, Sequence
from pathlib import Path

from pythia.detectors.checklist import Checklist
from pythia.errors import BadInput
from pythia.notes.corpus import Note
from pythia.optimize.trial import History
from pythia.progress import duration
from pythia.report.board.description import models_of
from pythia.report.board.dossier import Dossier
from pythia.report.board.report import Chapter, Report, Source, Step
from pythia.report.board.subgroups import subgroup_tables
from pythia.report.wording import percent, word_changes
from pythia.stats.evaluation import BERT, LEXICON
from pythia.store import audit, datasets, jobs, splits, studies, trials, validations
from pythia.store.database import now, transaction
from pythia.store.jobs import Usage
from pythia.store.studies import Study
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.approvals.signoffs import NotValidated, dossiers_of, report_details
from pythia.workflows.datasets.concepts import label_origins
from pythia.workflows.exports import export_to, require_ending
from pythia.workflows.review import Ledger
from pythia.workflows.studies.results import study_results
from pythia.workflows.studies.titles import model_title


def board_report(study: Study, detectors: Collection[str] = ()) -> bytes:
    """Of each concept's approved detectors and any that are named; else of Pythia's current one."""
    dataset = study.plan.dataset
    guard = Disclosure(dataset)
    with transaction():
        chapters = [_chapter(study, name, detectors, guard) for name in study_results(study).looks]
        if not chapters:
            raise NotValidated
        notes, usage = datasets.notes(dataset), Usage.total(*jobs.jobs(study.id))
        source, details = _source(study, notes, guard), report_details(study, guard)
    reported = [dossier.detector for chapter in chapters for dossier in chapter.dossiers]
    for name in set(detectors) - {each.id for each in reported}:
        raise BadInput(f"Study {study.id} has no current or signed detector {name!r}.")
    report = Report(
        study=study,
        source=source,
        details=details.answers,
        chapters=chapters,
        subgroups=subgroup_tables({c.lead.concept: c.lead.validation for c in chapters}, notes),
        models={model: model_title(model) for each in reported for model in models_of(each)},
        usage=usage,
        duration=duration(usage.seconds),
        other_hosts=audit.hosts_sent(dataset),
        made_at=now(),
    )
    return report.html().encode()


def write_report(study_id: str, file: Path, detectors: Collection[str] = ()) -> None:
    require_ending(file, ".html", ".htm")
    study = studies.study(study_id)
    export_to(file, board_report(study, detectors), study.plan.dataset)


def _chapter(study: Study, concept: str, named: Collection[str], guard: Disclosure) -> Chapter:
    dataset = study.plan.dataset
    unblindings = splits.unblindings(dataset, concept)
    dossiers = _reported(list(dossiers_of(study, concept, guard).values()), named)
    history, ledger = trials.history(study.id, concept), Ledger.of(dataset, concept)
    rows = {row for each in dossiers for row in each.validation.note_ids}
    scored = {note for ids in ledger.charts.values() if not rows.isdisjoint(ids) for note in ids}
    origins = label_origins(dataset, concept, study.plan.label_version, later=scored)
    return Chapter(
        dossiers=dossiers,
        steps=_steps(history, dossiers, guard),
        trials=len(history.trials),
        looks=validations.looks(dataset, concept),
        unblindings=[each.but(reason=guard.remark(each.reason)) for each in unblindings],
        origins={guard.stated(origin): count for origin, count in origins.items()},
        second_review=ledger.paired(),
    )


def _reported(dossiers: list[Dossier], named: Collection[str]) -> list[Dossier]:
    """A later draft never displaces an approved version, but stands beside it."""
    current = dossiers[0]
    chosen = [each for each in dossiers if each.approved or each.detector.id in named]
    overtaken = not any(each.latest for each in chosen)
    if not chosen or (overtaken and current.status.usable):
        chosen.append(current)
    return sorted(chosen, key=lambda each: -each.approved * (each.status.version or 0))


def _steps(history: History, dossiers: list[Dossier], guard: Disclosure) -> list[Step]:
    """The edits that led to these detectors."""
    ends = [each.look.trial for each in dossiers if each.method not in (LEXICON, BERT)]
    led = {
        t.number: t for end in history.trials if end.number in ends for t in history.lineage(end)
    }
    texts = {number: _wording(guard.masked(trial.detector)) for number, trial in led.items()}
    return [
        Step(
            number,
            trial.parent,
            trial.edit.author,
            word_changes(texts[trial.parent or 0], texts[number]),
            trial.result.counts if trial.evaluation else None,
        )
        for number, trial in sorted(led.items())
    ]


def _wording(detector: Checklist) -> str:
    """All that an edit can change, as one text."""
    lines = [question.wording for question in detector.questions]
    lines.append(f"Terms: {', '.join(detector.concept.terms)}")
    lines.append(f"Rests on {detector.basis}. Weight on finding cases: {percent(detector.weight)}.")
    return "\n".join(lines)


def _source(study: Study, notes: Sequence[Note], guard: Disclosure) -> Source:
    dataset, split = datasets.dataset(study.plan.dataset), study.plan.split
    years = [note.date.year for note in notes if note.date]
    patients = len({note.patient for note in notes if note.patient})
    apart = (
        "All of a patient’s notes are on one side, as are identical notes."
        if patients
        else "Identical notes are on one side. The notes name no patients, so one patient may be "
        "on both sides, which would flatter the results."
    )
    return Source(
        name=guard.stated(dataset.name),
        synthetic=dataset.synthetic,
        notes=len(notes),
        patients=patients or None,
        years=(min(years), max(years)) if years else None,
        split=f"{guard.stated(split.description)} {apart}",
    )
