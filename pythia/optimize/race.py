"""Scoring a round's candidates: all of them on a telling sample, the front-runner on every note."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from pythia.detectors.applying import Focus, read_signals
from pythia.models.messages import Asker
from pythia.optimize.assessment import assess, gain
from pythia.optimize.history import Assessment, Trial
from pythia.optimize.track import Candidate, Track

# Of each kind: errors, positives, and the rest.
_SAMPLE = 8


@dataclass(frozen=True)
class _Runner:
    candidate: Candidate
    assessment: Assessment
    gain: float


def race(asker: Asker, tracks: Sequence[Track], drop_early: bool, focus: Focus) -> None:
    samples = [_sample(track.base) if drop_early else _everything(track) for track in tracks]
    heats = _run(
        asker,
        [(track, track.candidates, sample) for track, sample in zip(tracks, samples, strict=True)],
        lambda start, end: focus(start / 2, end / 2),
    )
    finals = _run(
        asker,
        [
            (track, _finalists(track, heat, drop_early), _everything(track))
            for track, heat in zip(tracks, heats, strict=True)
        ],
        lambda start, end: focus((1 + start) / 2, (1 + end) / 2),
    )
    for track, sample, final in zip(tracks, samples, finals, strict=True):
        winner = final[0] if final else None
        for candidate in track.candidates:
            track.trials.append(Trial(edit=candidate.edit, fate=_fate(candidate, winner, sample)))
        track.add(winner.assessment if winner else None, gained=bool(winner and winner.gain > 0))


def _run(
    asker: Asker, fields: list[tuple[Track, list[Candidate], list[int]]], focus: Focus
) -> list[list[_Runner]]:
    """Notes outside a sample keep the parent's signals, so its result is only an estimate."""
    work = [
        (candidate.detector, [track.task.notes[index] for index in sample])
        for track, candidates, sample in fields
        for candidate in candidates
    ]
    answers = iter(read_signals(asker, work, focus))
    heats = []
    for track, candidates, sample in fields:
        runners = []
        for candidate in candidates:
            read = dict(zip(sample, next(answers), strict=True))
            signals = [read.get(index, old) for index, old in enumerate(track.base.signals)]
            result = assess(track.task, candidate.detector, signals)
            runners.append(
                _Runner(candidate, result, gain(result, track.base, candidate.inspired_by))
            )
        heats.append(runners)
    return heats


def _finalists(track: Track, heat: list[_Runner], drop_early: bool) -> list[Candidate]:
    leader = max(heat, key=lambda runner: runner.gain, default=None)
    # The first round's leader always finishes, so that the seed has one full rival.
    finishes = leader and (leader.gain > 0 or not drop_early or len(track.history) == 1)
    return [leader.candidate] if leader and finishes else []


def _sample(parent: Assessment) -> list[int]:
    """Where a candidate can win (errors) and where it can lose (positives, and the rest)."""
    wrong = set(parent.errors)
    right = [index for index in range(len(parent.truth)) if index not in wrong]
    kinds = (
        sorted(wrong),
        [index for index in right if parent.truth[index]],
        [index for index in right if not parent.truth[index] and parent.signals[index].asked],
    )
    chance = random.Random(0)
    return sorted(index for kind in kinds for index in chance.sample(kind, min(_SAMPLE, len(kind))))


def _everything(track: Track) -> list[int]:
    return list(range(len(track.task.notes)))


def _fate(candidate: Candidate, winner: _Runner | None, sample: list[int]) -> str:
    if winner is None or candidate is not winner.candidate:
        return f"Dropped after {len(sample)} notes"
    if winner.gain > 0:
        return "Kept"
    return "Scored on all development notes: no gain beyond the notes that inspired it"
