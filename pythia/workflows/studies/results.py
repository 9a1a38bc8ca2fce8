"""A study's current results, with every method that has been run."""

from dataclasses import dataclass
from pathlib import PurePath

from pythia.report.style import METHOD_NAMES
from pythia.stats.counts import Call
from pythia.stats.results import ConceptResult, Method, Sample
from pythia.store import validations
from pythia.store.database import transaction
from pythia.store.studies import Study
from pythia.store.validations import BertResult, Validation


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


def _with_bert(sample: Sample, calls: tuple[Call, ...]) -> Sample:
    return sample.but(calls=sample.calls | {Method.BERT: calls})
