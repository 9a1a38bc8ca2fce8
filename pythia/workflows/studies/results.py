"""A study's current results: for a board to read, beside other studies, and as plain data."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pythia.detectors.bert.detector import Bert
from pythia.notes.catalogue import readable
from pythia.report import wording
from pythia.report.style import method_names
from pythia.stats.comparison import error_difference, mean_rates
from pythia.stats.evaluation import BERT, LEXICON, PYTHIA, SEED, VARIANTS
from pythia.stats.verdict import Outcome, Targets, Verdict, verdict_of
from pythia.store import datasets, jobs, studies, validations
from pythia.store.database import transaction
from pythia.store.studies import Study
from pythia.store.validations import Look, Result, methods_in
from pythia.workflows.studies.titles import model_title, shortcuts_in_words


@dataclass(frozen=True)
class StudyResults:
    study: Study
    # Each concept's latest, in the plan's order; empty until the study has been validated.
    looks: dict[str, Look]

    @property
    def targets(self) -> Targets:
        return self.study.plan.rules.targets

    @cached_property
    def names(self) -> dict[str, str]:
        return method_names(self.looks.values())

    @cached_property
    def concept_titled(self) -> dict[str, str]:
        """By the name that a reader sees. Columns that would read alike keep their own names."""
        uses = Counter(map(readable, self.looks))
        return {readable(name) if uses[readable(name)] == 1 else name: name for name in self.looks}

    @cached_property
    def titled(self) -> list[Look]:
        """To show: each concept goes by its title."""
        return [self.looks[name].but(concept=title) for title, name in self.concept_titled.items()]

    @property
    def comparators(self) -> list[str]:
        return [m for m in methods_in(self.looks.values()) if m not in (PYTHIA, *VARIANTS)]

    @cached_property
    def rivals(self) -> list[Look]:
        """To show: Pythia and its comparators, without its variants."""
        comparators = self.comparators
        return [look.only(comparators) for look in self.titled]

    @cached_property
    def verdicts(self) -> list[tuple[Look, Verdict]]:
        """On Pythia's own detectors, the best first."""
        judged = [(look, verdict_of(look.validation, self.targets)) for look in self.titled]
        return sorted(judged, key=lambda pair: list(Outcome).index(pair[1].outcome))

    @property
    def bert(self) -> dict[str, Bert]:
        """By title."""
        found = ((look, each.detector) for look in self.titled for each in look.results.values())
        return {look.concept: detector for look, detector in found if isinstance(detector, Bert)}

    @cached_property
    def synthetic(self) -> bool:
        return datasets.dataset(self.study.plan.dataset).synthetic

    @property
    def cautions(self) -> list[str]:
        """What holds for the study as a whole, and belongs with every figure."""
        looks = self.looks.values()
        words = shortcuts_in_words([look.detector for look in looks])
        if self.synthetic:
            words.append("The notes are synthetic and model-written.")
        if changed := sum(look.exploratory for look in looks):
            words.append(f"Results are exploratory for {changed} of {len(looks)} concepts.")
        if any(look.detector.outdated for look in looks):
            words.append("An earlier release read these notes: validate again before screening.")
        if 0 < (trained := sum(BERT in look.results for look in looks)) < len(looks):
            words.append(f"BERT is trained for {trained} of {len(looks)} concepts so far.")
        if any(look.validation.weights for look in looks):
            words.append("Validation notes were drawn by score, so rates are weighted.")
        return words

    def difference_text(self, other: str) -> str | None:
        """Pythia against another method, over the concepts that have both."""
        both = [look for look in self.looks.values() if other in look.results]
        difference = error_difference((look.validation, look[other].validation) for look in both)
        theirs = mean_rates(look[other].validation for look in both).error
        if difference is None or theirs is None:
            return None
        if other == SEED:
            who = "The loop" + " and later changes" * validations.is_adjusted(self.study.id)
            return wording.gain_text(difference, theirs, who)
        return wording.difference_text(difference, theirs, self.names[other])


def study_results(study: Study) -> StudyResults:
    current = validations.current_looks(study.id)
    return StudyResults(study, {c: current[c] for c in study.plan.concepts if c in current})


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


def settings_title(study: Study) -> str:
    rules = study.plan.rules
    return f"{model_title(study.plan.model)}, {rules.method}, weight {rules.weight:g} · {study.id}"


def summary(study: Study) -> dict[str, Any]:
    """What `pythia run --json` prints."""
    found, work = study_results(study), jobs.jobs(study.id)
    return {
        "study": study.id,
        "model": model_title(study.plan.model),
        "seconds": round(sum(job.seconds for job in work), 2),
        "model_calls": sum(job.model_calls for job in work),
        "output_tokens": sum(job.output_tokens for job in work),
        "concepts": {
            name: _look_summary(look, found.targets) for name, look in found.looks.items()
        },
        "left_out": study.plan.left_out,
        "unvalidated": [name for name in study.plan.concepts if name not in found.looks],
    }


def _look_summary(look: Look, targets: Targets) -> dict[str, Any]:
    methods = {method: _result_summary(each, targets) for method, each in look.results.items()}
    return {
        "detector": look.detector.id,
        "lexicon_detector": methods[LEXICON]["detector"],
        "rests_on": look.detector.basis,
        "questions": [
            {"text": question.wording, "weight": weight, "author": question.author}
            for question, weight in look.detector.weighed_questions
        ],
        "shortcuts": look.detector.harness.shortcuts,
        "iteration": look.trial,
        "look": look.number,
        "exploratory": look.exploratory,
        "unit": look.validation.unit,
        "weighted": bool(look.validation.weights),
        "validation_ids": list(look.validation.note_ids),
        **methods,
    }


def _result_summary(result: Result, targets: Targets) -> dict[str, Any]:
    verdict, detector = verdict_of(result.validation, targets), result.detector
    found: dict[str, Any] = dict(result.validation.counts.cells)
    for name in ("sensitivity", "specificity", "ppv"):
        rate = getattr(verdict, name)
        found[name] = rate and rate.value
        found[f"{name}_ci"] = [rate and rate.low, rate and rate.high]
    found |= {"verdict": str(verdict.outcome), "detector": detector and detector.id}
    return found | ({"encoder": detector.encoder} if isinstance(detector, Bert) else {})
