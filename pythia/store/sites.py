"""What passes between sites: detectors one way, and counts the other."""

import datetime
from typing import Annotated, Self

from pydantic import Field, NaiveDatetime, StringConstraints, model_validator

from pythia.detectors.checklist import Checklist
from pythia.detectors.paper_lexicon import PaperLexicon
from pythia.stats.counts import Counts
from pythia.stats.evaluation import Evaluation
from pythia.stats.rates import METRICS, Estimate, Metric, Rate
from pythia.stats.verdict import Targets
from pythia.store.database import insert, now, rows
from pythia.store.jobs import Job
from pythia.values import Value

LONGEST_SITE_NAME = 60
ShortId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]
# The kinds whose whole content a person can read before it is sent.
Portable = Annotated[Checklist | PaperLexicon, Field(discriminator="kind")]


class SiteResult(Value):
    """As much of an evaluation as may leave a site: nothing of any single note."""

    counts: Counts
    # What the intervals rest on: fewer than the notes where patients or texts repeat.
    independent_positives: float
    independent_negatives: float
    # Counted from 1 for each data set and concept.
    look: int = Field(ge=1)
    day: datetime.date
    synthetic: bool
    exploratory: bool = False
    # The digests of any models that stood in for the detector's own.
    other_builds: tuple[ShortId, ...] = Field(default=(), max_length=2)
    # Sensitivity and specificity, where the notes were drawn by strata and the counts mislead.
    weighted: tuple[Estimate, Estimate] | None = None
    # Among that site's notes. None: nothing was flagged, or release 0.1.0 counted.
    ppv: Estimate | None = None

    @classmethod
    def of(cls, rows: Evaluation, look: int, when: datetime.datetime, synthetic: bool) -> Self:
        cases, others = rows.rates.sensitivity, rows.rates.specificity
        found, cleared = cases.measured, others.measured
        return cls(
            counts=rows.counts,
            independent_positives=min(cases.effective_total, cases.total),
            independent_negatives=min(others.effective_total, others.total),
            look=look,
            day=when.date(),
            synthetic=synthetic,
            weighted=(found, cleared) if rows.weights and found and cleared else None,
            ppv=rows.rates.ppv.measured,
        )

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        counts = self.counts
        if min(counts.model_dump().values()) < 0 or not counts.total:
            raise ValueError("the counts are negative or empty")
        for independent, notes in (
            (self.independent_positives, counts.positives),
            (self.independent_negatives, counts.negatives),
        ):
            if not min(notes, 1) <= independent <= notes:
                raise ValueError("the independent notes do not fit the counts")
        estimates = filter(None, (*(self.weighted or ()), self.ppv))
        if not all(0 <= each.low <= each.value <= each.high <= 1 for each in estimates):
            raise ValueError("the rates are not rates")
        return self

    @property
    def rates(self) -> dict[Metric, Rate]:
        counts = self.counts
        rates = [
            Rate.of(counts.tp, counts.positives, self.independent_positives),
            Rate.of(counts.tn, counts.negatives, self.independent_negatives),
        ]
        for place, estimate in enumerate(self.weighted or ()):
            rates[place] = rates[place].but(**estimate.model_dump(), weighted=True)
        return dict(zip(METRICS, rates, strict=True))


class SharedDetector(Value):
    id: ShortId
    # As it stood at its own site when it was exported, such as "version 2, approved".
    standing: str = Field(pattern=r"^(draft|rejected|version \d{1,6}, (approved|re(tir|ject)ed))$")
    # When that was decided, so that an old file cannot undo a newer one.
    decided_at: NaiveDatetime | None = None
    # The lines that the model is sent, with a placeholder for the note.
    asks: tuple[str, ...]
    detector: Portable
    targets: Targets
    # The id of the data set, which is a hash of it.
    built_on: ShortId
    # Of all its labelled notes at once; see `workflows.sites.fingerprint`.
    notes_fingerprint: str = Field(default="", pattern=r"^([0-9a-f]{2}){0,32}$")
    validation: SiteResult

    @property
    def state(self) -> str:
        return self.standing.split()[-1]

    @property
    def version(self) -> int | None:
        return int(self.standing.split()[1].rstrip(",")) if "," in self.standing else None

    @property
    def withdrawn(self) -> bool:
        return self.state in ("retired", "rejected")


class SiteReport(Value):
    site: str = Field(pattern=r"\S", max_length=LONGEST_SITE_NAME)
    detector: ShortId
    concept: str
    result: SiteResult


def save_received(shared: SharedDetector) -> None:
    row = {"id": shared.id, "shared": shared.model_dump_json(), "received_at": now()}
    insert("received_detectors", [row], on_key="replace")


def received() -> dict[str, SharedDetector]:
    """By id, newest first."""
    found = rows("SELECT id, shared FROM received_detectors ORDER BY received_at DESC")
    return {name: SharedDetector.model_validate_json(value) for name, value in found}


def add_site_result(job: Job, concept: str, result: SiteResult) -> None:
    row = {"dataset": job.owner, "concept": concept, "received": job.subject, "job": job.id}
    insert("site_validations", [row | {"result": result.model_dump_json(), "happened_at": now()}])


def site_results(dataset_id: str, concept: str) -> dict[str, SiteResult]:
    """Of every received detector on these labels, by job."""
    query = "SELECT job, result FROM site_validations WHERE dataset = ? AND concept = ?"
    found = rows(query, dataset_id, concept)
    return {job: SiteResult.model_validate_json(result) for job, result in found}


def add_report(dataset_id: str, report: SiteReport) -> None:
    row = {"dataset": dataset_id, "detector": report.detector, "received_at": now()}
    insert("site_reports", [row | {"report": report.model_dump_json()}])


def reports(detector_id: str) -> list[SiteReport]:
    """In the order received."""
    query = "SELECT report FROM site_reports WHERE detector = ? ORDER BY received_at"
    return [SiteReport.model_validate_json(value) for (value,) in rows(query, detector_id)]


def reported_detectors() -> set[str]:
    """Those for which counts have come back."""
    return {name for (name,) in rows("SELECT detector FROM site_reports")}
