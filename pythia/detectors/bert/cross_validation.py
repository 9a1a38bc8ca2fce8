"""Cross-validating an encoder on development notes, then fitting it to them all."""

import hashlib
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pythia.detectors.bert.network import (
    Example,
    Network,
    Recipe,
    Window,
    cut_windows,
    finding,
    load_tokenizer,
    recipe_for,
)
from pythia.detectors.detector import Extent, Finding
from pythia.detectors.evaluation import LabelledNotes
from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Span
from pythia.paths import whole_file
from pythia.stats.evaluation import Evaluation
from pythia.values import Value


class Trained(NamedTuple):
    network: Network
    # As in the paper, each fold's epoch is chosen on that fold, which flatters this a little.
    out_of_fold: Evaluation
    epochs: int
    used_spans: bool


class _Fold(Value):
    best_epoch: int
    epochs_run: int
    findings: tuple[Finding, ...]


class CrossValidation:
    """Learns one concept from its labels, of notes or of patients, and from any spans."""

    def __init__(
        self,
        encoder: Path,
        concept: Concept,
        development: LabelledNotes,
        spans: Sequence[Span],
        recipe: Recipe | None = None,
    ) -> None:
        self._encoder, self._concept, self._part = encoder, concept, development
        self._recipe = recipe or recipe_for(encoder)
        tokenizer, notes = load_tokenizer(encoder), development.notes
        self._windows = {note.id: cut_windows(tokenizer, note.text) for note in notes}
        self._least = concept.notes_needed
        units = (unit for unit in development.units(concept) if len(unit) >= self._least)
        self._units = [[notes[place].id for place in unit] for unit in units]
        self._spans: dict[str, list[Extent]] = defaultdict(list)
        for span in spans:
            if development.labels.get(span.note_id):
                self._spans[span.note_id].append((span.start, span.end))

    def run(
        self,
        folds: Sequence[Sequence[str]],
        seed: int,
        workdir: Path,
        on_progress: Callable[[int, int], None],
    ) -> Trained:
        """`folds` holds each fold's held-out note ids.

        Finished folds are kept in `workdir`, so the same call resumes. `on_progress` hears of
        batches done and planned; the plan shrinks whenever a fold stops early.
        """
        part, recipe = self._part, self._recipe
        if len({part.labels[unit[0]] for unit in self._units}) < 2 or len(folds) < 2:
            raise BadInput(
                f"BERT needs several {self._concept.unit}s with the concept and without it: "
                "label more."
            )
        texts = [(note.id, note.text, part.labels[note.id]) for note in part.notes]
        inputs = (self._encoder, self._concept, texts, self._spans, folds, seed, recipe)
        key = hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
        workdir.mkdir(parents=True, exist_ok=True)
        self._on_progress, self._done = on_progress, 0
        batches = [recipe.batches(self._examples(without=fold)) for fold in [*folds, ()]]
        self._total = recipe.max_epochs * sum(batches)

        found: dict[str, Finding] = {}
        best_epochs = []
        for number, held_out in enumerate(folds):
            file = workdir / f"{key}-fold-{number}.json"
            if file.exists():
                fold = _Fold.model_validate_json(file.read_bytes())
                self._done += fold.epochs_run * batches[number]
            else:
                fold = self._stop_early(held_out, seed + number + 1)
                with whole_file(file) as opened:
                    opened.write(fold.model_dump_json().encode())
            self._total -= (recipe.max_epochs - fold.epochs_run) * batches[number]
            found.update(zip(held_out, fold.findings, strict=True))
            best_epochs.append(fold.best_epoch)

        epochs = statistics.median_high(best_epochs)
        self._total -= (recipe.max_epochs - epochs) * batches[-1]
        network = Network(self._encoder, recipe, seed)
        for epoch in network.train(self._examples(without=()), self._advance):
            if epoch == epochs:
                break
        out_of_fold = part.evaluation(self._concept, [found[note.id] for note in part.notes])
        return Trained(network, out_of_fold, epochs, bool(self._spans))

    def _stop_early(self, held_out: Sequence[str], seed: int) -> _Fold:
        network, size = Network(self._encoder, self._recipe, seed), self._recipe.batch_size
        least_loss, best_epoch = math.inf, 0
        best: list[tuple[float, Window]] = []
        for epoch in network.train(self._examples(without=held_out), self._advance):
            scored = []
            for start in range(0, len(held_out), size):
                scored += network.highest(
                    [self._windows[n] for n in held_out[start : start + size]]
                )
                self._on_progress(self._done, self._total)  # a chance to stop
            loss = self._loss({name: pair[0] for name, pair in zip(held_out, scored, strict=True)})
            if loss < least_loss or not best:
                least_loss, best_epoch, best = loss, epoch, scored
            elif epoch - best_epoch >= self._recipe.patience:
                break
        findings = tuple(finding(*pair) for pair in best)
        return _Fold(best_epoch=best_epoch, epochs_run=epoch, findings=findings)

    def _loss(self, log_odds: dict[str, float]) -> float:
        """Cross-entropy over the held-out notes or patients, with each class weighing the same."""
        losses = defaultdict(list)
        for unit in self._units:
            if unit[0] in log_odds:
                label = self._part.labels[unit[0]]
                deciding = sorted(log_odds[name] for name in unit)[-self._least]
                losses[label].append(np.logaddexp(0, -deciding if label else deciding))
        return float(sum(map(statistics.fmean, losses.values())))

    def _examples(self, without: Collection[str]) -> list[Example]:
        held_out = set(without)
        units = (unit for unit in self._units if unit[0] not in held_out)
        return [example for unit in units for example in self._examples_of(unit)]

    def _examples_of(self, unit: Sequence[str]) -> Iterator[Example]:
        """One for each window if it is known which show the concept, or else one for all."""
        label = self._part.labels[unit[0]]
        showing = {
            (name, window.extent)
            for name in unit
            for span in self._spans.get(name, ())
            for window in _showing(self._windows[name], span)
        }
        if showing or (self._spans and not label and self._least == 1):
            for name in unit:
                for window in self._windows[name]:
                    yield Example([[window]], (name, window.extent) in showing)
        else:
            yield Example([self._windows[name] for name in unit], label, self._least)

    def _advance(self) -> None:
        self._done += 1
        self._on_progress(self._done, self._total)


def _showing(windows: Sequence[Window], span: Extent) -> list[Window]:
    """The windows that hold a span, or else those that hold a part of it."""
    start, end = span
    touching = [w for w in windows if w.extent[0] < end and start < w.extent[1]]
    return [w for w in touching if w.extent[0] <= start and end <= w.extent[1]] or touching
