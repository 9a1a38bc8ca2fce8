"""What one panel of the displacement plot holds: arrows, their mean and their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

from pythia.report.figures import marks
from pythia.report.figures.canvas import Spec
from pythia.report.figures.marks import Dot, Place
from pythia.report.style import METHOD_COLOURS
from pythia.report.wording import points
from pythia.stats.displacement import Displacement, Point, Shift, mean_shift
from pythia.stats.rates import Rates
from pythia.stats.results import Method


class Arrow(NamedTuple):
    move: Displacement
    before: Rates
    after: Rates
    hover: str

    def dot(self, place: Place) -> Dot:
        return Dot(*place, self.move.concept, self.hover)


def arrow_traces(arrows: Sequence[Arrow], comparator: Method, intervals: bool) -> list[Spec]:
    moves = [arrow.move for arrow in arrows]
    traces = []
    if intervals:
        traces.append(_crosses([arrow.before for arrow in arrows], comparator))
        traces.append(_crosses([arrow.after for arrow in arrows], Method.PYTHIA))
    starts = [arrow.dot(place_of(arrow.move.start)) for arrow in arrows]
    ends = [arrow.dot(place_of(arrow.move.end)) for arrow in arrows]
    traces += [
        _shafts(
            moves,
            width=1.3 if len(moves) > 1 else 2.5,
            head=10 if len(moves) > 1 else 14,
            opacity=0.4 if len(moves) > 8 else 0.8,
        ),
        marks.dots(
            starts, marker=marks.marker(comparator, 7 if len(moves) > 8 else 10, hollow=True)
        ),
        # An arrow of no length has no head, so a dot stands for it. The other ends take clicks.
        marks.dots(
            ends, marker=marks.marker(Method.PYTHIA, 6) | {"opacity": [int(m.tie) for m in moves]}
        ),
    ]
    if len(moves) > 1:
        traces += _mean(mean_shift(moves), comparator)
    return traces


def arrow_keys(comparator: Method, ours: str, theirs: str, means: bool) -> list[Spec]:
    head = {"symbol": "arrow-right", "size": 9, "color": METHOD_COLOURS[Method.PYTHIA]}
    keys = [
        marks.key(f"From {theirs}", marker=marks.marker(comparator, hollow=True)),
        marks.key(f"To {ours}", marker=head),
    ]
    return keys + [marks.key("Group mean", line=marks.stroke(Method.PYTHIA, 4.5))] * means


def place_of(point: Point) -> Place:
    return point.specificity, point.sensitivity


def _shafts(shifts: Sequence[Shift], width: float, head: float, opacity: float) -> Spec:
    paths = [(place_of(shift.start), place_of(shift.end)) for shift in shifts if not shift.tie]
    heads = {
        "symbol": "arrow",
        "angleref": "previous",
        "size": [0, head, 0] * len(paths),
        "color": METHOD_COLOURS[Method.PYTHIA],
        "opacity": 1,
        "line": {"width": 0},
    }
    line = marks.stroke(Method.PYTHIA, width, opacity)
    return marks.segments(paths, line, mode="lines+markers", marker=heads)


def _mean(mean: Shift, comparator: Method) -> list[Spec]:
    if mean.tie:
        return []
    x, y = place_of(mean.start)
    start = {
        "type": "scatter",
        "mode": "markers",
        "x": [x],
        "y": [y],
        "marker": marks.marker(comparator, 11),
        "hovertext": marks.hover(
            "Group mean",
            f"Cases found: {points(mean.sensitivity_change)}",
            f"Others cleared: {points(mean.specificity_change)}",
        ),
        "hoverinfo": "text",
        "showlegend": False,
    }
    return [_shafts([mean], width=4.5, head=19, opacity=1), start]


def _crosses(rates: Sequence[Rates], method: Method) -> Spec:
    bars: list[tuple[Place, Place]] = []
    for each in rates:
        if (x := each.specificity.measured) and (y := each.sensitivity.measured):
            bars += [((x.low, y.value), (x.high, y.value)), ((x.value, y.low), (x.value, y.high))]
    return marks.segments(bars, marks.stroke(method, 4, 0.1 if len(rates) > 8 else 0.2))
