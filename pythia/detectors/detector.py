"""A detector: everything that decides a note, frozen in one value."""

import hashlib
from typing import Annotated, Literal

from pydantic import Field

from pythia.detectors.calibration import Calibration
from pythia.detectors.finding import Finding
from pythia.detectors.harness import Harness
from pythia.detectors.paper_lexicon import PaperLexicon
from pythia.detectors.prompt import Prompt
from pythia.detectors.signals import Signals, Source
from pythia.models.messages import Model
from pythia.notes.concept import Concept
from pythia.values import Value


class Detector(Value):
    kind: Literal["prompt"] = "prompt"
    # Of the code behind the signals. Whoever changes what one means must keep this one working.
    revision: Literal[1] = 1
    concept: Concept
    prompt: Prompt
    model: Model
    harness: Harness = Harness()
    embedder: Model | None = None
    # With screening, a note that has no term reaches the model only above this similarity.
    similarity_floor: float = 0.0
    # Without a calibration the model's own answer decides, as in the paper.
    calibration: Calibration | None = None
    weight: float = Field(default=0.5, ge=0, le=1)

    @property
    def cutoff(self) -> float:
        return self.calibration.cutoff(self.weight) if self.calibration else 0.5

    @property
    def basis(self) -> str:
        """What the decision rests on, such as "prompt + terms + similarity"."""
        return " + ".join(self.calibration.deciding if self.calibration else [Source.PROMPT])

    def decide(self, signals: Signals) -> Finding:
        score = self.calibration.score(signals) if self.calibration else signals.belief
        return Finding(None if score is None else score > self.cutoff, score, signals.evidence)


AnyDetector = Annotated[Detector | PaperLexicon, Field(discriminator="kind")]


def detector_hash(detector: AnyDetector) -> str:
    """Defaults are left out, so that a release can add a setting without renaming detectors."""
    return hashlib.sha256(detector.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def detector_id(detector: AnyDetector) -> str:
    return detector_hash(detector)[:12]
