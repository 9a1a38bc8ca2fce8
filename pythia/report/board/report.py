"""The board report: what it is made from, and filling its templates.

It is one HTML file with no script, which opens offline and prints. All free text in it has been
through the disclosure guard, every value is escaped, and a misspelt name is an error.
"""

import datetime
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pythia.models.messages import Model, Request
from pythia.notes.catalogue import readable
from pythia.report import style, wording
from pythia.report.board import plot, subgroups
from pythia.report.board.dossier import DETAILS, Dossier
from pythia.stats.comparison import mean_rates, paired_test, transfer_gap
from pythia.stats.counts import Counts, cohens_kappa
from pythia.stats.evaluation import VARIANTS, Evaluation
from pythia.store.jobs import Usage
from pythia.store.splits import Unblinding
from pythia.store.studies import Study
from pythia.store.validations import Look, methods_in

# The appendix, in order.
SECTIONS = {
    "use": "Use and limits in full",
    "flow": "Notes and labels",
    "results": "Results on validation notes",
    "comparators": "Comparison with other methods",
    "transfer": "From development to validation",
    "subgroups": "Subgroups",
    "prevalence": "What to expect at local prevalence",
    "detectors": "The detectors and their history",
    "model": "Model, settings and compute",
    "looks": "Looks at the validation notes",
    "sign_offs": "Sign-offs",
    "data": "Where data goes",
    "guidelines": "Map to TRIPOD-LLM and STARD-AI",
}
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Step:
    """One edit in a detector's history."""

    number: int
    parent: int | None
    author: str
    changes: list[wording.Change]
    counts: Counts | None


@dataclass(frozen=True)
class Chapter:
    """One concept."""

    # The approved ones first, newest first.
    dossiers: list[Dossier]
    steps: list[Step]
    # How many were tried in all.
    trials: int
    # Of every study of the data set.
    looks: list[Look]
    unblindings: list[Unblinding]
    # How many labels came from where.
    origins: dict[str, int]
    # The second reviewers' answers against the first labels.
    second_review: Counts

    @property
    def lead(self) -> Dossier:
        return self.dossiers[0]

    @property
    def name(self) -> str:
        return readable(self.lead.concept)

    @property
    def approved_elsewhere(self) -> bool:
        reported = {each.status.detector for each in self.dossiers}
        return any(each.detector not in reported for each in self.lead.approved_versions)

    @property
    def agreement(self) -> str | None:
        pairs, kappa = self.second_review, cohens_kappa(self.second_review)
        if not (decided := pairs.total - pairs.unanswered):
            return None
        unsure = f", and were unsure of {pairs.unanswered:,} more" * bool(pairs.unanswered)
        beyond = "" if kappa is None else f" (Cohen’s kappa {kappa:.2f})"
        return f"agreed on {pairs.tp + pairs.tn:,} of {decided:,}{beyond}{unsure}"


@dataclass(frozen=True)
class Source:
    """The data set, in counts alone."""

    name: str
    synthetic: bool
    notes: int
    # None where the notes name no patients, or carry no dates.
    patients: int | None
    years: tuple[int, int] | None
    # How its notes were split, as a sentence.
    split: str


@dataclass(frozen=True)
class Report:
    study: Study
    source: Source
    # By the keys of DETAILS.
    details: dict[str, str]
    chapters: list[Chapter]
    subgroups: list[subgroups.SubgroupTable]
    # Each with the title that it goes by.
    models: dict[Model, str]
    usage: Usage
    duration: str
    # Other computers that were sent these notes.
    other_hosts: list[str]
    made_at: datetime.datetime

    @property
    def dossiers(self) -> list[Dossier]:
        return [dossier for chapter in self.chapters for dossier in chapter.dossiers]

    @property
    def looks(self) -> list[Look]:
        return [chapter.lead.look for chapter in self.chapters]

    @property
    def unit(self) -> str:
        return " or ".join(sorted({each.unit for each in self.dossiers}))

    @property
    def units(self) -> str:
        return self.unit.replace(" or ", "s or ") + "s"

    @property
    def origins(self) -> list[str]:
        return list(dict.fromkeys(origin for each in self.chapters for origin in each.origins))

    @property
    def requests(self) -> list[Request]:
        """One for each set of settings in use."""
        sent = (request for each in self.dossiers for request in each.description.requests)
        return list(dict.fromkeys(request.but(messages=()) for request in sent))

    @property
    def cautions(self) -> dict[str, list[str]]:
        """Each caution, with the detectors that it applies to."""
        found = defaultdict(list)
        for dossier in self.dossiers:
            for caution in dossier.cautions:
                found[caution].append(dossier.name)
        return found

    def evaluations(self, method: str) -> list[Evaluation]:
        return [look[method].validation for look in self.looks if method in look.results]

    def html(self) -> str:
        environment = Environment(
            loader=FileSystemLoader(_FOLDER / "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters |= {
            "readable": readable,
            "percent": wording.percent,
            "prevalence": wording.prevalence_text,
            "counted": wording.counted,
            "number": "{:,}".format,
            # The report travels, so its times do not depend on where it was made.
            "utc": lambda stored: f"{stored.day} {stored:%b %Y, %H:%M} UTC",
        }
        environment.globals |= {
            "report": self,
            "plan": self.study.plan,
            "methods": methods_in(self.looks),
            "variants": VARIANTS,
            "names": style.method_names(self.looks),
            "sections": SECTIONS,
            "details": DETAILS,
            "topics": tomllib.loads((_FOLDER / "guidelines.toml").read_text("utf-8"))["topics"],
            "smallest_cell": subgroups.SMALLEST_CELL,
            "version": version("pythia-clinical"),
            "wording": wording,
            "plot": plot,
            **{f.__name__: f for f in (mean_rates, paired_test, transfer_gap, style.colour_of)},
        }
        return environment.get_template("report.html").render()
