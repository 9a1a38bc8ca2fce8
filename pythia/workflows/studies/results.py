"""A study's current results, with every method that has been run."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from pythia.detectors.detector import detector_id
from pythia.report.style import METHOD_NAMES
from pythia.stats.counts import Call
from pythia.stats.rates import rates_of
from pythia.stats.results import ConceptResult, Method, Sample
from pythia.store import jobs, validations
from pythia.store.database import transaction
from pythia.store.studies import Study
from pythia.store.validations import BertResult, Validation
from pythia.workflows.studies.titles import model_title


@dataclass(frozen=True)
class StudyResults:
    study: Study
    # By concept, in the plan's order; empty until the study has been validated.
    validations: dict[str, Validation]
    bert: dict[str, BertResult]

    @property
    def results(self) -> list[ConceptResult]:
        return [self.result(concept) for concept in self.validations]

    def result(self, concept: str) -> ConceptResult:
        validation = self.validations[concept]
        result = validation.result.but(weight=validation.detector.weight)
        if bert := self.bert.get(concept):
            return result.but(
                development=_with_bert(result.development, bert.development),
                validation=_with_bert(result.validation, bert.validation),
            )
        return result

    @property
    def names(self) -> dict[Method, str]:
        """BERT is never shown without the name of its encoder."""
        encoders = sorted({PurePath(each.encoder).name for each in self.bert.values()})
        return {**METHOD_NAMES, Method.BERT: f"BERT ({', '.join(encoders)})"}


def study_results(study: Study) -> StudyResults:
    with transaction():
        current = validations.current_validations(study.id)
        bert = validations.bert_results(study.id)
    ordered = {concept: current[concept] for concept in study.plan.concepts if concept in current}
    return StudyResults(study, ordered, bert)


def summary(study: Study) -> dict[str, Any]:
    """What `pythia run --json` prints."""
    found, work = study_results(study), jobs.jobs(study.id)
    return {
        "study": study.id,
        "model": model_title(study.plan.model),
        "seconds": round(sum(job.seconds for job in work), 2),
        "model_calls": sum(job.model_calls for job in work),
        "output_tokens": sum(job.output_tokens for job in work),
        "concepts": {concept: _concept_summary(found, concept) for concept in found.validations},
        "left_out": study.plan.left_out,
    }


def _concept_summary(found: StudyResults, concept: str) -> dict[str, Any]:
    validation, sample = found.validations[concept], found.result(concept).validation
    methods = {str(method): _method_summary(sample, method) for method in sample.calls}
    if concept in found.bert:
        methods["bert"]["encoder"] = found.bert[concept].encoder
    return {
        "detector": detector_id(validation.detector),
        "lexicon_detector": detector_id(validation.lexicon),
        "rests_on": validation.detector.basis,
        "shortcuts": validation.detector.harness.shortcuts,
        "iteration": validation.iteration,
        "look": validation.look,
        "exploratory": validation.exploratory,
        "validation_ids": list(sample.note_ids),
        **methods,
    }


def _method_summary(sample: Sample, method: Method) -> dict[str, Any]:
    rates = rates_of(sample, method)
    return {
        **rates.counts.cells,
        "sensitivity": rates.sensitivity.value,
        "sensitivity_ci": [rates.sensitivity.low, rates.sensitivity.high],
        "specificity": rates.specificity.value,
        "specificity_ci": [rates.specificity.low, rates.specificity.high],
    }


def _with_bert(sample: Sample, calls: tuple[Call, ...]) -> Sample:
    return sample.but(calls=sample.calls | {Method.BERT: calls})
