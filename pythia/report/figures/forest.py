"""Every method's rates and intervals for each concept, against the targets."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from pythia.report.figures import canvas, marks
from pythia.report.figures.canvas import Spec, ref
from pythia.report.style import SHADE, Names
from pythia.report.wording import METRIC_NAMES, counts_text, percent
from pythia.stats.rates import METRICS, Metric, Rate, Rates, rates_of
from pythia.stats.results import ConceptResult, Method, Targets

_LINE_PIXELS = 15
# Counts stand in a column beyond 100 %.
_COUNTS_AT, _RIGHT_EDGE = 1.06, 1.44

_ByMetric = Rates | Mapping[Metric, Rate]


def forest(results: Sequence[ConceptResult], targets: Targets, names: Names = None) -> go.Figure:
    rates = [(r.concept, {m: rates_of(r.validation, m) for m in r.methods}) for r in results]
    return forest_of_rates(rates, targets, names)


def forest_of_rates(
    results: Sequence[tuple[str, Mapping[Method, _ByMetric]]], targets: Targets, names: Names = None
) -> go.Figure:
    """A titled row for each result: a concept, or a site."""
    methods = [method for method in Method if any(method in rates for _, rates in results)]
    if not methods:
        return canvas.nothing_to_draw("There are no validated results yet.")
    lines = len(methods) + 1
    traces: list[Spec] = []
    for line, method in enumerate(methods, start=1):
        name = marks.label(method, names)
        rows = [
            (row - 0.5 + line / lines, title, rates[method])
            for row, (title, rates) in enumerate(results)
            if method in rates
        ]
        traces.append(marks.key(name, marker=marks.marker(method)))
        for panel, metric in enumerate(METRICS):
            traces += [t | {"xaxis": ref("x", panel)} for t in _lines(rows, method, name, metric)]

    layout: Spec = {"annotations": []}
    for panel, (metric, domain) in enumerate(zip(METRICS, canvas.columns(2, 0.03), strict=True)):
        target, x_axis = getattr(targets, metric), ref("x", panel)
        ends = ((target, -0.5), (target, len(results) - 0.5))
        traces.append(marks.segments([ends], marks.TARGET_LINE, xaxis=x_axis))
        layout[ref("xaxis", panel)] = canvas.rate_axis(
            across=True, domain=domain, anchor="y", side="top", range=[-0.04, _RIGHT_EDGE]
        )
        title = f"<b>{METRIC_NAMES[metric]}</b>"
        layout["annotations"].append(canvas.heading(title, x_axis, lift=24))
    goals = f"Targets ({percent(targets.sensitivity)}, {percent(targets.specificity)})"
    traces += [marks.range_key(width=2.5), marks.key(goals, line=marks.TARGET_LINE)]
    return canvas.figure(
        [_stripes(len(results), ref("x", panel)) for panel in range(2)] + traces,
        max(len(results) * lines * _LINE_PIXELS, 70),
        yaxis=canvas.row_axis([marks.plain(title, 26) for title, _ in results]),
        **layout,
    )


def _lines(
    rows: Sequence[tuple[float, str, _ByMetric]], method: Method, name: str, metric: Metric
) -> list[Spec]:
    dots, bars, counts = [], [], []
    for y, concept, rates in rows:
        hover = marks.hover(concept, marks.rate_line(name, rates[metric]))
        counts.append(marks.Dot(_COUNTS_AT, y, concept, hover))
        if measured := rates[metric].measured:
            dots.append(marks.Dot(measured.value, y, concept, hover))
            bars.append(((measured.low, y), (measured.high, y)))
    return [
        marks.segments(bars, marks.stroke(method, 2.5, 0.6)),
        marks.dots(dots, marker=marks.marker(method)),
        marks.captions(counts, [counts_text(rates[metric]) for _, _, rates in rows]),
    ]


def _stripes(rows: int, x_axis: str) -> Spec:
    stripes = [((-0.04, row - 0.5), (_RIGHT_EDGE, row + 0.5)) for row in range(1, rows, 2)]
    return marks.boxes(stripes, SHADE) | {"xaxis": x_axis}
