"""Samples drawn by a detector's calls and scores, and the rates that their weights give."""

import hashlib
import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple, Self

from scipy.special import betaincinv

from pythia.values import Value

Share = Literal["sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "prevalence"]
# The label and the call.
_TP, _FP, _TN, _FN = (True, True), (False, True), (False, False), (True, False)
# The cells that count for a rate, and those that count against it.
_CELLS: dict[Share, tuple[set[tuple[bool, bool]], set[tuple[bool, bool]]]] = {
    "sensitivity": ({_TP}, {_FN}),
    "specificity": ({_TN}, {_FP}),
    "ppv": ({_TP}, {_FP}),
    "npv": ({_TN}, {_FN}),
    "accuracy": ({_TP, _TN}, {_FP, _FN}),
    "f1": ({_TP}, {_FP, _FN}),
    "prevalence": ({_TP, _FN}, {_FP, _TN}),
}
_TAIL = 0.025
# Missed cases are likeliest in this share of the cleared notes, just under the cut-off, so they
# may be sampled this many times as densely.
_NEAR_SHARE, _DENSITY = 0.1, 3
# The first draw of flagged notes, and of the cleared ones far from the cut-off.
_FIRST_FLAGGED, _FIRST_CLEARED = 30, 15
# A weighted count: its total and its variance.
_Count = tuple[float, float]


class Stratum(Value):
    """`size` notes or patients, of which these were drawn by lot."""

    size: int
    drawn: tuple[str, ...]
    # What the detector that made the strata said of them all. None: it may be either.
    call: bool | None = None


class Weighted(NamedTuple):
    value: float
    low: float
    high: float


Foreseen = Callable[[Share], Weighted | None]


def by_lot(ids: Iterable[str], count: int, seed: str = "") -> tuple[str, ...]:
    """A random sample, in one pass. A larger one begins with the smaller, so no label is wasted."""

    def lot(name: str) -> bytes:
        return hashlib.sha256(f"{seed}\n{name}".encode()).digest()

    return tuple(heapq.nsmallest(count, ids, key=lot))


def covered(strata: Iterable[Stratum], labelled: Collection[str]) -> bool:
    """Whether every stratum has a label. Nothing can be estimated until it has."""
    return all(any(name in labelled for name in each.drawn) for each in strata if each.size)


class Weights(Value):
    """How many notes or patients each labelled one stands for."""

    rows: tuple[float, ...]
    # The most that one more flagged row, or one more cleared row, could have stood for.
    heaviest_flagged: float
    heaviest_cleared: float

    @classmethod
    def for_any_calls(cls, rows: Sequence[float]) -> Self:
        return cls(rows=tuple(rows), heaviest_flagged=max(rows), heaviest_cleared=max(rows))

    @classmethod
    def of(cls, strata: Sequence[Stratum], ids: Sequence[str], own: bool = True) -> Self:
        """For the labelled `ids`, which were all drawn and cover the strata.

        `own`: the calls to be weighed are the ones that made the strata. Any other detector may
        flag or clear a note in any of them.
        """
        place = {name: index for index, each in enumerate(strata) for name in each.drawn}
        labelled = Counter(place[name] for name in ids)
        weight = {index: strata[index].size / count for index, count in labelled.items()}

        heaviest = _heaviest([(strata[i].call if own else None, weight[i]) for i in weight])
        return cls(
            rows=tuple(weight[place[name]] for name in ids),
            heaviest_flagged=heaviest[True],
            heaviest_cleared=heaviest[False],
        )

    def for_another(self) -> Self:
        """For other calls than made the strata, which may flag or clear a row in any of them."""
        return self.for_any_calls(self.rows)

    def rate(
        self,
        share: Share,
        truth: Sequence[bool],
        calls: Sequence[bool | None],
        clusters: Sequence[Hashable] | None = None,
    ) -> Weighted | None:
        """A rate with its 95 % interval; None with nothing to count. No answer is a wrong answer.

        Each weighted count is taken as a gamma variable, and each bound allows for one more row
        of the greatest weight against it, as Fay and Feuer's interval for a weighted count does.
        So a few labels in a large stratum never pass for proof that it hides no case. With equal
        weights this is Clopper-Pearson. A cluster's rows are right or wrong together.
        """
        cells = [(t, not t if call is None else call) for t, call in zip(truth, calls, strict=True)]
        rows = list(zip(cells, self.rows, clusters or range(len(cells)), strict=True))

        def count(wanted: set[tuple[bool, bool]]) -> _Count:
            by_cluster: dict[Hashable, float] = defaultdict(float)
            for cell, weight, cluster in rows:
                if cell in wanted:
                    by_cluster[cluster] += weight
            return sum(by_cluster.values()), sum(each**2 for each in by_cluster.values())

        return _rate(share, count, {True: self.heaviest_flagged, False: self.heaviest_cleared})


def stratify(
    calls: Mapping[str, bool | None],
    scores: Mapping[str, float | None],
    seed: str,
    first: Collection[str] = (),
) -> list[Stratum]:
    """The flagged, the nearly flagged, the unanswered and the rest, each whole and in lot order.

    Those in `first` were picked at random already, and so begin their strata.
    """
    lots = sorted(by_lot(calls, len(calls), seed), key=lambda name: name not in first)
    # Ties are broken by other lots, so that the order within a stratum stays random.
    cleared = [name for name in by_lot(calls, len(calls), f"{seed} ties") if calls[name] is False]
    cleared.sort(key=lambda name: -(scores[name] or 0))
    near = set(cleared[: int(len(cleared) * _NEAR_SHARE)])
    keys = [(True, False), (False, True), (None, False), (False, False)]
    members = [tuple(n for n in lots if (calls[n], n in near) == key) for key in keys]
    return [
        Stratum(size=len(names), drawn=names, call=call)
        for (call, _), names in zip(keys, members, strict=True)
        if names
    ]


def first_goals(strata: Sequence[Stratum], labels: Mapping[str, bool]) -> tuple[int, ...]:
    """How many to draw from each of these whole strata: about enough for PPV and specificity."""
    known = [sum(name in labels for name in each.drawn) for each in strata]
    return _goals(strata, known, _FIRST_FLAGGED, _FIRST_CLEARED, _DENSITY)


def further_goals(
    strata: Sequence[Stratum],
    goals: Sequence[int],
    labels: Mapping[str, bool],
    would_settle: Callable[[Foreseen], bool],
) -> tuple[int, ...] | None:
    """The smallest goals that would give a verdict, if the labels so far held.

    They are the present goals if that is so already, and None if no goals would do.
    """
    seen = [[labels[name] for name in each.drawn if name in labels] for each in cut(strata, goals)]
    shares = [sum(each) / max(len(each), 1) for each in seen]

    @cache
    def settles(sizes: tuple[int, ...]) -> bool:
        # A note that was left unsure counts towards its goal, and tells nothing.
        counts = [max(n - goal + len(s), 1) for n, goal, s in zip(sizes, goals, seen, strict=True)]
        return would_settle(lambda share: _foreseen(share, strata, shares, counts))

    if settles(tuple(goals)):
        return tuple(goals)
    # Sizes rise by a fifth at a time, as the rates so far are only a guide.
    largest = max(each.size for each in strata)
    steps = [0, *(math.ceil(10 * 1.2**n) for n in range(int(math.log(largest, 1.2)) + 1))]
    plans: list[tuple[int, ...]] = []
    for density in (1, _DENSITY):
        ladders = {tuple(_goals(strata, goals, f, c, density) for c in steps) for f in steps}
        for ladder in ladders:
            plans += ladder[bisect_left(ladder, True, key=settles) :][:1]
    return min(plans, key=lambda plan: (sum(plan), plan), default=None)


def cut(strata: Sequence[Stratum], goals: Sequence[int]) -> list[Stratum]:
    """The sample that these goals draw from whole strata."""
    return [each.but(drawn=each.drawn[:goal]) for each, goal in zip(strata, goals, strict=True)]


def doubled(strata: Sequence[Stratum], goals: Sequence[int]) -> tuple[int, ...]:
    return tuple(min(2 * goal, each.size) for each, goal in zip(strata, goals, strict=True))


def _goals(
    strata: Sequence[Stratum], least: Sequence[int], flagged: int, cleared: int, density: int
) -> tuple[int, ...]:
    """`cleared` come from the largest other stratum, and the rest are `density` times as dense."""
    largest = max((each.size for each in strata if not each.call), default=0)

    def goal(stratum: Stratum) -> int:
        if stratum.call or stratum.size == largest:
            return flagged if stratum.call else cleared
        return math.ceil(density * cleared * stratum.size / largest)

    return tuple(min(max(goal(s), n), s.size) for s, n in zip(strata, least, strict=True))


def _foreseen(
    share: Share, strata: Sequence[Stratum], present: Sequence[float], counts: Sequence[int]
) -> Weighted | None:
    """The rate from this many labels in each stratum, were these shares of them present."""
    weights = [each.size / count for each, count in zip(strata, counts, strict=True)]

    def count(wanted: set[tuple[bool, bool]]) -> _Count:
        totals = [
            (each.size * (part if label else 1 - part), weight)
            for each, part, weight in zip(strata, present, weights, strict=True)
            for label in (True, False)
            if (label, not label if each.call is None else each.call) in wanted
        ]
        return sum(total for total, _ in totals), sum(total * weight for total, weight in totals)

    by_call = list(zip((each.call for each in strata), weights, strict=True))
    return _rate(share, count, _heaviest(by_call))


def _heaviest(weights: Collection[tuple[bool | None, float]]) -> dict[bool, float]:
    """By call, the greatest weight among the strata that could hold it."""
    return {
        call: max((weight for its, weight in weights if its in (call, None)), default=1.0)
        for call in (True, False)
    }


def _rate(
    share: Share, count: Callable[[set[tuple[bool, bool]]], _Count], heaviest: Mapping[bool, float]
) -> Weighted | None:
    hits, misses = map(count, _CELLS[share])
    unseen_hit, unseen_miss = (max(heaviest[call] for _, call in each) for each in _CELLS[share])
    if not hits[0] + misses[0]:
        return None
    found = (
        hits[0] / (hits[0] + misses[0]),
        _lower_bound(hits, misses, unseen_miss),
        1 - _lower_bound(misses, hits, unseen_hit),
    )
    return Weighted(*(2 * each / (1 + each) if share == "f1" else each for each in found))


def _lower_bound(hits: _Count, misses: _Count, unseen: float) -> float:
    if not hits[0]:
        return 0.0
    misses = misses[0] + unseen, misses[1] + unseen**2
    # A gamma variable's scale is its variance over its mean, and its shape the mean over that.
    hit_scale, miss_scale = hits[1] / hits[0], misses[1] / misses[0]
    share = float(betaincinv(hits[0] / hit_scale, misses[0] / miss_scale, _TAIL))
    return hit_scale * share / (hit_scale * share + miss_scale * (1 - share))
