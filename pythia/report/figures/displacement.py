"""Arrows from the comparator to Pythia, in the four groups: the paper's Figure 3.

Each group has a panel, and each concept's name stands at the panel's side, where it can be read
and clicked however many arrows end on one spot. Specificity runs across, because most arrows end
near 100 % and so beside their names.
"""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from pythia.report.figures import canvas, marks
from pythia.report.figures.arrow_names import NAME_PIXELS, Margin, listed, tethered
from pythia.report.figures.arrows import Arrow, arrow_keys, arrow_traces
from pythia.report.figures.canvas import Spec, ref
from pythia.report.style import GRID, TRANSPARENT, Names
from pythia.report.wording import GROUP_MEANINGS, GROUP_NAMES, METRIC_NAMES, counted
from pythia.stats.displacement import Displacement, Group, by_group, displacements
from pythia.stats.rates import METRICS, Metric, rates_of
from pythia.stats.results import ConceptResult, Method

_LEAST_PANEL_PIXELS, _GAP_PIXELS = 280, 112
# With more concepts in a group, panels take the full width and names are listed in columns.
_MOST_TETHERED = 10
_NAMES_PER_COLUMN, _MOST_COLUMNS = 26, 3


def displacement(
    results: Sequence[ConceptResult],
    comparator: Method = Method.LEXICON,
    names: Names = None,
    intervals: bool = False,
) -> go.Figure:
    ours, theirs = marks.label(Method.PYTHIA, names), marks.label(comparator, names)
    groups = {
        group: [_arrow(move, comparator, ours, theirs) for move in moves]
        for group, moves in by_group(displacements(results, comparator)).items()
        if moves
    }
    if not groups:
        return canvas.nothing_to_draw(f"No concept has both rates for {ours} and {theirs}.")
    everyone = [arrow for arrows in groups.values() for arrow in arrows]
    x_scale = _scale(everyone, "specificity", intervals)
    y_scale = _scale(everyone, "sensitivity", intervals)
    largest = max(map(len, groups.values()))
    crowded = largest > _MOST_TETHERED
    name_columns = min(math.ceil(largest / _NAMES_PER_COLUMN), _MOST_COLUMNS)
    names_share = 0.22 * name_columns if crowded else 0.38
    left, right = x_scale["range"]
    far_right = x_scale["range"][1] = left + (right - left) / (1 - names_share)
    pixels = max(_LEAST_PANEL_PIXELS, NAME_PIXELS * math.ceil(largest / name_columns))
    bottom, top = y_scale["range"]
    margin = Margin(right, far_right, bottom, top, pixels)
    height, domains = _grid(len(groups), 1 if crowded else 2, pixels)
    # Plotly's own grid would run on through the names.
    rules = [((left, y), (right, y)) for y in y_scale["tickvals"]]

    traces: list[Spec] = []
    layout: Spec = {"annotations": []}
    for panel, (group, arrows) in enumerate(groups.items()):
        x_axis, y_axis = ref("x", panel), ref("y", panel)
        across, up = domains[panel]
        drawn = [
            marks.segments(rules, {"color": GRID, "width": 1}),
            *(listed(arrows, margin, name_columns) if crowded else tethered(arrows, margin)),
            *arrow_traces(arrows, comparator, intervals),
        ]
        traces += [trace | {"xaxis": x_axis, "yaxis": y_axis} for trace in drawn]
        layout[ref("xaxis", panel)] = x_scale | {"domain": across, "anchor": y_axis, "title": None}
        layout[ref("yaxis", panel)] = y_scale | {"domain": up, "anchor": x_axis, "showgrid": False}
        if across[0] > 0:
            layout[ref("yaxis", panel)]["title"] = None
        layout["annotations"] += [
            canvas.heading(_title(group, len(arrows)), x_axis, y_axis),
            canvas.footing(
                METRIC_NAMES["specificity"],
                (1 - names_share) / 2,
                f"{x_axis} domain",
                f"{y_axis} domain",
            ),
        ]
    means = any(len(arrows) > 1 for arrows in groups.values())
    traces += arrow_keys(comparator, ours, theirs, means)
    if intervals:
        traces.append(marks.range_key(width=4))
    if left_out := len(results) - len(everyone):
        reason = f"Not shown, for lack of a rate: {counted(left_out, 'concept')}"
        traces.append(marks.key(reason, marker={"color": TRANSPARENT}))
    return canvas.figure(traces, height, **layout)


def _arrow(move: Displacement, comparator: Method, ours: str, theirs: str) -> Arrow:
    before = rates_of(move.result.validation, comparator)
    after = rates_of(move.result.validation, Method.PYTHIA)
    lines = [
        marks.rate_line(f"{who} {verb}", rates[metric])
        for metric, verb in zip(METRICS, ("found", "cleared"), strict=True)
        for who, rates in ((theirs, before), (ours, after))
    ]
    return Arrow(move, before, after, marks.hover(move.concept, *lines))


def _scale(arrows: Sequence[Arrow], metric: Metric, intervals: bool) -> Spec:
    """One scale for all panels, so that their arrows can be compared."""
    rates = [each[metric] for arrow in arrows for each in (arrow.before, arrow.after)]
    lowest = min((rate.low if intervals else rate.value) or 0.0 for rate in rates)
    return canvas.rate_axis(METRIC_NAMES[metric], lowest, across=metric == "specificity")


def _grid(
    panels: int, per_row: int, pixels: int
) -> tuple[int, list[tuple[list[float], list[float]]]]:
    """The height of panels of one size laid out in rows, and the domains of each."""
    rows = math.ceil(panels / per_row)
    height = rows * pixels + (rows - 1) * _GAP_PIXELS
    across = canvas.columns(min(panels, per_row), gap=0.11)
    downwards = canvas.columns(rows, gap=_GAP_PIXELS / height)[::-1]
    return height, [(x, y) for y in downwards for x in across]


def _title(group: Group, size: int) -> str:
    return f"<b>{GROUP_MEANINGS[group]}</b><br>{GROUP_NAMES[group]}: {counted(size, 'concept')}"
