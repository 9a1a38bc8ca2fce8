"""Adding the BERT comparator to a study."""

import shutil
from pathlib import Path

import psutil

from pythia.detectors.bert.detector import (
    SMALL_ENCODER,
    Bert,
    fetch_encoder,
    keep_weights,
    require_installed,
)
from pythia.errors import BadInput
from pythia.notes.corpus import Partition
from pythia.notes.split import VALIDATION_SHARE
from pythia.paths import home
from pythia.stats.evaluation import BERT
from pythia.store import audit, datasets, studies, validations
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.store.studies import Study
from pythia.store.validations import Look, Result
from pythia.workflows.jobs.queue import Task, enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.validation import take_look

_GETTING = "Getting the encoder"
# Of development notes, with the small encoder on one recent core, for all folds and epochs.
_SECONDS_PER_CHARACTER = 0.006
# Any other encoder is taken to be the size of BERT-base.
_BASE_COST = 7
_USEFUL_CORES = 4


class TrainBert(Task):
    KIND, TITLE = "bert", "BERT training"

    encoder: str
    # Where to find it: the worker may have been started from another folder.
    folder: str

    def run(self, run: JobRun) -> None:
        study = studies.study(run.job.subject)
        if run.job.id != self.jobs(study.id)[-1].id:
            return  # a later choice of encoder has replaced this one
        if not (looks := validations.current_looks(study.id)):
            run.give_way_if_others_wait()
            raise BadInput(
                "BERT is added to a validated study. Finish the study, then resume this."
            )
        run.begin(f"{_GETTING} {self.encoder}")
        folder, data = fetch_encoder(self.folder), StudyData.of(study.plan)
        from pythia.detectors.bert.network import device_name  # torch takes seconds to import

        run.begin(f"Training BERT ({self.encoder}) on {device_name()}")
        for number, (concept, look) in enumerate(looks.items()):
            if not has_bert(look, self.encoder):
                run.focus(number / len(looks), (number + 1) / len(looks))
                _store(run, study, concept, self._train(run, data, look, folder))
                run.give_way_if_others_wait()

    def _train(self, run: JobRun, data: StudyData, look: Look, encoder: Path) -> Result:
        from pythia.detectors.bert.cross_validation import CrossValidation
        from pythia.detectors.bert.network import device_name

        plan, name, workdir = data.plan, look.concept, home() / "bert" / run.job.id
        concept = plan.concept(name)
        development, held_out = data.labelled(Partition.DEVELOPMENT, name), data.judged_in(look)
        trained = CrossValidation(
            encoder, concept, development, datasets.spans(plan.dataset, name)
        ).run(data.folds(name), plan.split.seed, workdir, run.advance)
        trained.network.save(workdir / "draft")
        bert = Bert(
            concept=concept.but(terms=()),
            encoder=self.encoder,
            used_spans=trained.used_spans,
            epochs=trained.epochs,
            weights=keep_weights(workdir / "draft", plan.dataset),
            trained_on=device_name(),
        )
        # By the files that were kept, as screening will use them.
        validation = held_out.evaluation(concept, bert.classify(held_out.notes))
        shutil.rmtree(workdir)
        return Result(detector=bert, development=trained.out_of_fold, validation=validation)


def choose_encoder(name_or_folder: str, *, download: bool = True) -> TrainBert:
    """A page cannot wait for a download, and leaves it to the job."""
    require_installed()
    if not name_or_folder:
        raise BadInput("Give an encoder's name on Hugging Face, or a folder that holds it.")
    if not download and not Path(name_or_folder).expanduser().is_dir():
        return TrainBert(encoder=name_or_folder, folder=name_or_folder)
    return TrainBert(encoder=name_or_folder, folder=str(fetch_encoder(name_or_folder)))


def add_bert(study: Study, choice: TrainBert) -> str:
    return enqueue(choice, study.id, study.plan.dataset)


def bert_job(study: Study) -> Job | None:
    return TrainBert.latest(study.id)


def lacks_its_encoder(job: Job) -> bool:
    return job.state is State.FAILED and job.stage.startswith(_GETTING)


def has_bert(look: Look, encoder: str) -> bool:
    """Whether the look has one that was trained from this encoder, and can still be used."""
    bert = look[BERT].detector if BERT in look.results else None
    return isinstance(bert, Bert) and bert.encoder == encoder and not bert.obstacle


def cpu_seconds(study: Study, encoder: str) -> tuple[float, float]:
    """Roughly the least and the most that training takes without a graphics card."""
    data = StudyData.of(study.plan)
    characters = (1 - VALIDATION_SHARE) * sum(
        len(note.text)
        for concept in study.plan.concepts
        for note in data.notes
        if note.id in data.labels[concept]
    )
    one_core = characters * _SECONDS_PER_CHARACTER * (1 if encoder == SMALL_ENCODER else _BASE_COST)
    return one_core / min(psutil.cpu_count(logical=False) or 1, _USEFUL_CORES) / 2, one_core


def _store(run: JobRun, study: Study, concept: str, result: Result) -> None:
    """The first BERT joins the current look. Another is another chance to pick a lucky result."""
    with transaction():
        look = validations.current_looks(study.id)[concept]
        if BERT in look.results:
            take_look(run, study, concept, look.trial, look.results | {BERT: result})
        else:
            validations.add_results(look, {BERT: result})
        detail = f"{TrainBert.of(run.job).encoder}, study {study.id}"
        audit.record(run.job.who, "BERT validated", study.plan.dataset, concept, detail)
