"""Made-up results, stored as a validated study, for looking at pages of any size."""

from pythia.notes.concept import Concept
from pythia.notes.corpus import Corpus, Note
from pythia.stats.results import Method
from pythia.store import studies, validations
from pythia.store.database import transaction
from pythia.store.validations import BertResult
from pythia.workflows.datasets.importing import import_corpus


def store_results(template, results, left_out=None, **changes):
    """A study like `template`, with these results. `changes` are fields of its validations."""
    like = next(iter(validations.current_validations(template.id).values()))
    seeds = tuple(like.detector.but(concept=Concept(name=each.concept)) for each in results)
    without_bert = set(Method) - {Method.BERT}
    with transaction():
        dataset = import_corpus(_corpus(results), "made-up.csv")
        plan = template.plan.but(dataset=dataset.id, seeds=seeds, left_out=left_out or {})
        study = studies.add_study(plan)
        stored = [
            like.but(detector=seed, result=result.only(without_bert), **changes)
            for seed, result in zip(seeds, results, strict=True)
        ]
        validations.add_validations(study.plan.dataset, study.id, "made up", stored)
        for result in results:
            if Method.BERT in result.methods:
                trained = BertResult(
                    encoder="made-up/all-MiniLM-L6-v2",
                    used_spans=False,
                    epochs=3,
                    development=result.development.calls[Method.BERT],
                    validation=result.validation.calls[Method.BERT],
                )
                validations.save_bert_result(study.id, result.concept, trained)
    return study


def _corpus(results):
    labels = {
        result.concept: {
            note: present
            for sample in (result.development, result.validation)
            for note, present in zip(sample.note_ids, sample.truth, strict=True)
        }
        for result in results
    }
    return Corpus(
        tuple(Note(name, f"Visit {name}.") for name in labels[results[0].concept]), labels
    )
