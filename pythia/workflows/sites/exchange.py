"""Sending a detector out, taking in another site's file, and comparing the counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from pythia.detectors.checklist import Checklist
from pythia.detectors.paper_lexicon import PaperLexicon
from pythia.errors import BadInput
from pythia.notes.readers.source import Source
from pythia.report.board.description import describe, has_probe
from pythia.report.board.dossier import OUTDATED
from pythia.report.figures.forest import forest_of_rates
from pythia.report.wording import METRIC_NAMES, OUTCOME_NAMES, rate_text
from pythia.stats.evaluation import PYTHIA
from pythia.stats.verdict import Targets, outcome_of
from pythia.store import approvals, audit, datasets, detectors, labels, sites, studies, validations
from pythia.store.database import transaction
from pythia.store.sites import SharedDetector, SiteReport, SiteResult
from pythia.store.validations import Look
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.approvals.status import named_status
from pythia.workflows.people import current_person
from pythia.workflows.sites import files
from pythia.workflows.sites.files import SiteFile
from pythia.workflows.sites.fingerprint import fingerprint_of

THIS_SITE = "This site"


@dataclass(frozen=True)
class SiteLine:
    """One line of the comparison between sites."""

    site: str
    result: SiteResult
    targets: Targets

    @property
    def verdict(self) -> str:
        return OUTCOME_NAMES[outcome_of(self.result.rates, self.result.ppv, self.targets)]

    @property
    def cautions(self) -> str:
        result = self.result
        builds = ", ".join(result.other_builds)
        applying = {
            f"another build of the model ({builds}), so not the same detector": bool(builds),
            "synthetic notes": result.synthetic,
            "exploratory": result.exploratory,
            f"look {result.look} at these notes": result.look > 1,
            f"{result.counts.unanswered:,} unanswered, counted as wrong": result.counts.unanswered,
        }
        return "; ".join(caution for caution, applies in applying.items() if applies)

    @property
    def summary(self) -> str:
        finds, clears = map(rate_text, self.result.rates.values())
        cautions = f" Note: {self.cautions}." if self.cautions else ""
        return f"{self.verdict}: finds {finds}; clears {clears}.{cautions}"

    @property
    def row(self) -> dict[str, str]:
        rates = {METRIC_NAMES[name]: rate_text(rate) for name, rate in self.result.rates.items()}
        return {
            "Site": self.site,
            "Validated": str(self.result.day),
            "Verdict": self.verdict,
            **rates,
        }


def to_share(reference: str) -> SharedDetector:
    """A detector that was built here, by ID or ID@DATASET."""
    with transaction():
        status = named_status(reference)
        look = own_look(status.detector, status.dataset)
        result = look[look.method_of(status.detector) or PYTHIA]
        plan = studies.study(look.study).plan
        signed = [s for s in approvals.sign_offs(look.dataset) if s.detector == status.detector]
        labelled = labels.labels(look.dataset, plan.label_version, look.concept)[look.concept]
        notes = datasets.notes(look.dataset, only=labelled)
    if not isinstance(result.detector, Checklist | PaperLexicon):
        raise BadInput(
            "This detector is a network trained on the notes. Nobody can read what it holds of "
            "them, so it does not go to other sites. Choose another."
        )
    counts = SiteResult.of(result.validation, look.number, look.happened_at, status.synthetic)
    return SharedDetector(
        id=status.detector,
        standing=status.decision,
        decided_at=signed[-1].happened_at if signed else None,
        asks=files.asked_by(result.detector),
        detector=result.detector,
        targets=plan.rules.targets,
        built_on=look.dataset,
        notes_fingerprint=fingerprint_of(notes),
        validation=counts.but(exploratory=look.exploratory),
    )


def own_look(detector: str, dataset: str | None = None) -> Look:
    """The latest in which a detector was validated here."""
    found = [each for each in validations.looks_of(detector) if dataset in (None, each.dataset)]
    if not found:
        raise BadInput(
            f"No study here has validated a detector {detector!r}. Check the id, and that this "
            "is the site that built it."
        )
    return max(found, key=lambda look: (look.detector.id == detector, look.happened_at))


def detector_file(shared: SharedDetector) -> bytes:
    if has_probe(shared.detector):
        raise BadInput(
            "This detector uses a probe on sentence vectors. Nobody can read what that holds of "
            "the notes, so it stays here. The Other sites page validates a detector without it."
        )
    # Other sites must be able to learn of a withdrawal, whatever has changed since.
    if shared.detector.outdated and not shared.withdrawn:
        raise BadInput(f"This detector cannot be sent. {OUTDATED} Do that on the Approve page.")
    Disclosure(shared.built_on).require_clean(shared.detector)
    return files.written(shared)


def comparison(shared: SharedDetector) -> list[SiteLine]:
    """This site's own validation, then every result that came back."""
    returned = ((each.site, each.result) for each in sites.reports(shared.id))
    results = [(THIS_SITE, shared.validation), *returned]
    return [SiteLine(site, result, shared.targets) for site, result in results]


def sites_forest(lines: Sequence[SiteLine]) -> go.Figure:
    """Sites differ in their notes and labels, so their counts are never added up."""
    rows = [
        (line.site + " *" * bool(line.result.other_builds), {PYTHIA: line.result.rates})
        for line in lines
    ]
    starred = any(line.result.other_builds for line in lines)
    name = "This detector" + " (* with another build of the model)" * starred
    return forest_of_rates(rows, lines[0].targets, {PYTHIA: name})


def receive(source: Source) -> SiteFile:
    """Store a detector or a site's counts. Importing a file again changes nothing."""
    content = files.read(source)
    if isinstance(content, SharedDetector):
        _keep(content, source)
    else:
        _collect(content)
    return content


def receive_detector(source: Source) -> SharedDetector:
    content = files.read(source)
    if not isinstance(content, SharedDetector):
        raise BadInput(f"{source.name} holds a site's counts, not a detector.")
    _keep(content, source)
    return content


def received_detector(wanted: str) -> SharedDetector:
    if shared := sites.received().get(wanted):
        return shared
    raise BadInput(
        f"No detector {wanted!r} has been imported here. `pythia sites import FILE` prints its id."
    )


def origin_of(shared: SharedDetector) -> dict[str, str]:
    """What its own site says of a received detector."""
    found = {
        "Concept": shared.detector.concept.name,
        "Detector": f"{shared.id} ({shared.standing} at its own site)",
        "At its own site": SiteLine("", shared.validation, shared.targets).summary,
        "Cautions": " ".join(filter(None, [unusable(shared), *describe(shared.detector).cautions])),
    }
    return {name: text for name, text in found.items() if text}


def unusable(shared: SharedDetector) -> str | None:
    """Why a received detector cannot screen notes here, if so."""
    if shared.detector.outdated:
        return (
            "It was made by a release of Pythia that reads notes by other rules, so it cannot run "
            "here. Ask its site to validate it again with this release, and to send that file."
        )
    return (
        f"Its own site has {shared.state} it, so it may not screen notes."
        if shared.withdrawn
        else None
    )


def _keep(shared: SharedDetector, source: Source) -> None:
    with transaction():
        kept = sites.received().get(shared.id)
        if kept and _is_newer(kept, shared):
            raise BadInput(
                f"{source.name} is out of date: a newer file of this detector ({kept.standing}) "
                "has been imported."
            )
        if kept != shared:
            sites.save_received(shared)
            detectors.add_detectors([shared.detector])
            detail = f"{shared.standing} at its own site, SHA-256 {shared.detector.sha256}"
            audit.record(current_person(), "detector import", "", shared.id, detail)


def _is_newer(kept: SharedDetector, new: SharedDetector) -> bool:
    if kept.decided_at and new.decided_at:
        return kept.decided_at > new.decided_at
    return kept.withdrawn and not (new.withdrawn or new.decided_at)


def _collect(report: SiteReport) -> None:
    """A site's later result is added to its earlier ones, so that none can be hidden."""
    with transaction():
        if report not in sites.reports(report.detector):
            dataset = own_look(report.detector).dataset
            sites.add_report(dataset, report)
            detail = f"from {report.site}, {report.result.counts.total:,} labelled"
            audit.record(current_person(), "counts import", dataset, report.detector, detail)
