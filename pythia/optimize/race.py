"""Scoring a round's candidates on more and more notes, and dropping the losers on the way."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from pythia.detectors.applying import Focus, read_signals
from pythia.models.messages import Asker
from pythia.optimize.assessment import assess, gain
from pythia.optimize.history import Assessment, Trial
from pythia.optimize.track import Candidate, Track

# Of each kind of note: errors, positives, and the rest.
_SAMPLE = 6


@dataclass
class _Runner:
    track: Track
    candidate: Candidate
    # The notes that it has read, and its result with the parent's signals for the rest.
    read: Sequence[int]
    result: Assessment
    running: bool = True

    @property
    def finished(self) -> bool:
        return len(self.read) == len(self.track.task.notes)

    @property
    def gain(self) -> float:
        return gain(self.result, self.track.base, self.candidate.inspired_by)

    @property
    def mends_an_error(self) -> bool:
        return bool(set(self.track.base.errors).difference(self.result.errors))


def race(asker: Asker, tracks: Sequence[Track], drop_early: bool, focus: Focus) -> None:
    fields = [[_Runner(t, each, (), t.base) for each in t.candidates] for t in tracks]
    runners = [runner for field in fields for runner in field]

    def run(heat: int) -> None:
        racing = [runner for runner in runners if runner.running and not runner.finished]
        _run(asker, racing, heat, lambda start, end: focus((heat + start) / 3, (heat + end) / 3))

    if drop_early:
        run(0)
        for runner in runners:
            runner.running = runner.mends_an_error
        run(1)
        for field in fields:
            leader = _leader([each for each in field if each.running and not each.finished])
            for runner in field:
                runner.running = runner is leader and runner.gain > 0
    run(2)
    for track, field in zip(tracks, fields, strict=True):
        _close_round(track, field)


def _run(asker: Asker, runners: Sequence[_Runner], heat: int, focus: Focus) -> None:
    for runner in runners:
        runner.read = _sample(runner.track.base, runner.candidate, heat)
    work = [(r.candidate.detector, [r.track.task.notes[i] for i in r.read]) for r in runners]
    for runner, found in zip(runners, read_signals(asker, work, focus), strict=True):
        new = dict(zip(runner.read, found, strict=True))
        signals = [new.get(index, old) for index, old in enumerate(runner.track.base.signals)]
        runner.result = assess(runner.track.task, runner.candidate.detector, signals)


def _sample(parent: Assessment, candidate: Candidate, heat: int) -> Sequence[int]:
    """First where a candidate can win (errors), then where it can lose too, then everywhere."""
    everything, wrong = range(len(parent.truth)), parent.errors
    # With its prompt unchanged, a candidate finds nearly all its answers stored already.
    if heat == 2 or candidate.detector.prompt == parent.detector.prompt:
        return everything
    # A new prompt changes nothing for a note that the model is not asked about.
    asked = [index for index in everything if parent.signals[index].asked]
    kinds = [[index for index in asked if index in wrong]]
    if heat == 1:
        right = [index for index in asked if index not in wrong]
        kinds += [[i for i in right if parent.truth[i] is label] for label in (True, False)]
    chance = random.Random(0)
    return sorted(index for kind in kinds for index in chance.sample(kind, min(_SAMPLE, len(kind))))


def _leader(runners: Sequence[_Runner]) -> _Runner | None:
    return max(runners, key=lambda runner: runner.gain, default=None)


def _close_round(track: Track, field: Sequence[_Runner]) -> None:
    winner = _leader([runner for runner in field if runner.finished])
    for runner in field:
        track.trials.append(Trial(edit=runner.candidate.edit, fate=_fate(runner, winner)))
    if winner:
        track.add(winner.result, gained=winner.gain > 0)
    else:
        closest = max(field, key=lambda runner: len(runner.read), default=None)
        track.add(None, unscored=closest.candidate.detector if closest else None)


def _fate(runner: _Runner, winner: _Runner | None) -> str:
    if not runner.finished:
        why = "it was not ahead" if runner.mends_an_error else "it mended no error"
        return f"Dropped early, having read {len(runner.read)} of the notes: {why}"
    if runner.gain <= 0:
        return "No gain on the notes that did not inspire it"
    return "Kept" if runner is winner else "It helped, but another edit helped more"
