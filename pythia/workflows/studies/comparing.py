"""A study's results as a board reads them: by verdict, and beside other studies."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pythia.notes.catalogue import readable
from pythia.report.figures.trajectory import TrajectoryPoint
from pythia.stats.difference import ErrorDifference, error_difference
from pythia.stats.recommendation import recommended_method
from pythia.stats.results import RIVALS, ConceptResult, Method, Targets, methods_in
from pythia.stats.verdict import Outcome, Verdict, verdict_of
from pythia.store import datasets, iterations, studies, validations
from pythia.store.database import transaction
from pythia.store.studies import Study
from pythia.store.validations import BertResult, Validation
from pythia.workflows.studies.course import Course
from pythia.workflows.studies.results import StudyResults, study_results
from pythia.workflows.studies.shortcuts import shortcuts_in_words
from pythia.workflows.studies.titles import model_title

BEST_FIRST = (Outcome.MEETS, Outcome.NOT_ENOUGH_EVIDENCE, Outcome.FALLS_SHORT)


@dataclass(frozen=True)
class Advice:
    """The method chosen on development notes, with its verdict on validation notes."""

    result: ConceptResult
    validation: Validation
    method: Method
    verdict: Verdict


@dataclass(frozen=True)
class Comparison:
    """Here a concept goes by its title, the name that a reader sees."""

    found: StudyResults

    @property
    def study(self) -> Study:
        return self.found.study

    @property
    def targets(self) -> Targets:
        return self.study.plan.rules.targets

    @cached_property
    def concept_titled(self) -> dict[str, str]:
        """Columns that would read alike keep their own names."""
        titles = {concept: readable(concept) for concept in self.found.validations}
        uses = Counter(titles.values())
        return {title if uses[title] == 1 else name: name for name, title in titles.items()}

    @cached_property
    def validations(self) -> dict[str, Validation]:
        return {title: self.found.validations[name] for title, name in self.concept_titled.items()}

    @cached_property
    def results(self) -> list[ConceptResult]:
        titled = self.concept_titled.items()
        return [self.found.result(name).but(concept=title) for title, name in titled]

    @property
    def bert(self) -> dict[str, BertResult]:
        trained = self.found.bert
        return {title: trained[n] for title, n in self.concept_titled.items() if n in trained}

    @property
    def cautions(self) -> list[str]:
        """What holds for the study as a whole, and belongs above every figure."""
        concepts = len(self.validations)
        words = shortcuts_in_words([each.detector for each in self.validations.values()])
        if datasets.dataset(self.study.plan.dataset).synthetic:
            words.append("The notes are synthetic and model-written.")
        if changed := sum(each.exploratory for each in self.validations.values()):
            words.append(f"Results are exploratory for {changed} of {concepts} concepts.")
        if 0 < len(self.bert) < concepts:
            words.append(f"BERT is trained for {len(self.bert)} of {concepts} concepts so far.")
        return words

    def of(self, methods: Collection[Method]) -> list[ConceptResult]:
        return [result.only(methods) for result in self.results]

    @property
    def comparators(self) -> list[Method]:
        return [method for method in methods_in(self.of(RIVALS)) if method is not Method.PYTHIA]

    @cached_property
    def advice(self) -> list[Advice]:
        def advise(result: ConceptResult) -> Advice:
            method = recommended_method(result)
            verdict = verdict_of(result.validation, method, self.targets)
            return Advice(result, self.validations[result.concept], method, verdict)

        return sorted(map(advise, self.results), key=lambda a: BEST_FIRST.index(a.verdict.outcome))

    def difference(self, other: Method) -> ErrorDifference | None:
        samples = (result.validation for result in self.results)
        return error_difference(samples, Method.PYTHIA, other)

    def trajectory(self, concept: str) -> list[TrajectoryPoint]:
        """The validated prompt is the one marked, also where a clinician chose it."""
        validated = self.found.validations[concept].iteration
        points = Course(iterations.history(self.study.id, concept)).points
        return [replace(point, selected=point.number == validated) for point in points]


def comparable_studies(study: Study) -> list[Study]:
    """The other validated studies of the same notes that share a concept, newest first."""
    with transaction():
        known, validated = studies.all_studies(), validations.validated_studies()
    return [
        other
        for other in known
        if other.id in validated - {study.id}
        and other.plan.dataset == study.plan.dataset
        and set(other.plan.concepts) & set(study.plan.concepts)
    ]


def side_by_side(chosen: Sequence[Study]) -> dict[str, list[ConceptResult]]:
    with transaction():
        return {settings_title(study): study_results(study).results for study in chosen}


def settings_title(study: Study) -> str:
    rules = study.plan.rules
    return f"{model_title(study.plan.model)}, {rules.method}, weight {rules.weight:g} · {study.id}"
