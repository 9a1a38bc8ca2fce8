"""Adding the BERT comparator to a study."""

import shutil
from pathlib import Path

from pythia.detectors.bert.encoders import INSTALL_COMMAND, fetch_encoder, is_installed
from pythia.errors import BadInput
from pythia.notes.corpus import Side
from pythia.paths import home
from pythia.store import datasets, studies, validations
from pythia.store.studies import Study
from pythia.store.validations import BertResult
from pythia.values import Value
from pythia.workflows.jobs.queue import enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.studies.material import Material


class BertChoice(Value):
    encoder: str
    # Where to find it: the worker may have been started from another folder.
    folder: str


def choose_encoder(name_or_folder: str, *, download: bool = True) -> BertChoice:
    """A page cannot wait for a download, and leaves it to the job."""
    if not is_installed():
        raise BadInput(f"BERT needs an optional part of Pythia. Add it with: {INSTALL_COMMAND}")
    if not name_or_folder:
        raise BadInput("Give an encoder's name on Hugging Face, or a folder that holds it.")
    if not download and not Path(name_or_folder).expanduser().is_dir():
        return BertChoice(encoder=name_or_folder, folder=name_or_folder)
    return BertChoice(encoder=name_or_folder, folder=str(fetch_encoder(name_or_folder)))


def add_bert(study: Study, choice: BertChoice) -> str:
    return enqueue("bert", study.id, study.plan.dataset, choice)


def run_bert(run: JobRun) -> None:
    choice = BertChoice.model_validate_json(run.job.payload)
    study = studies.study(run.job.subject)
    material, done = Material.of(study.plan), validations.bert_results(study.id)
    concepts = study.plan.concepts
    run.begin(f"Getting the encoder {choice.encoder}")
    folder = fetch_encoder(choice.folder)
    run.begin(f"Training BERT ({choice.encoder})")
    for number, concept in enumerate(concepts):
        if concept not in done or done[concept].encoder != choice.encoder:
            run.focus(number / len(concepts), (number + 1) / len(concepts))
            result = _train(run, material, concept, choice.encoder, folder)
            validations.save_bert_result(study.id, concept, result)
            run.give_way_if_others_wait()


def _train(run: JobRun, material: Material, concept: str, encoder: str, folder: Path) -> BertResult:
    from pythia.detectors.bert.training import train_bert  # torch takes seconds to import

    plan = material.plan
    notes, labels = material.on(Side.DEVELOPMENT, concept)
    spans = [span for span in datasets.spans(plan.dataset, concept) if span.note_id in labels]
    finished_folds = home() / "bert" / run.job.id
    trained = train_bert(
        folder,
        notes,
        labels,
        spans,
        material.folds(concept),
        plan.split.seed,
        finished_folds,
        run.advance,
    )
    held_out = trained.classify(material.on(Side.VALIDATION, concept)[0])
    shutil.rmtree(finished_folds, ignore_errors=True)
    out_of_fold = (trained.out_of_fold.get(note.id) for note in notes)
    return BertResult(
        encoder=encoder,
        used_spans=trained.used_spans,
        epochs=trained.epochs,
        development=tuple(finding.call if finding else None for finding in out_of_fold),
        validation=tuple(finding.call for finding in held_out),
    )
