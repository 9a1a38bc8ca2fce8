"""From development to validation, against prevalence: the paper's Figure 5."""

from collections.abc import Sequence

import plotly.graph_objects as go

from pythia.report.figures import marks
from pythia.report.figures.canvas import Spec, nothing_to_draw, ref
from pythia.report.figures.prevalence_axis import prevalence_line, prevalence_panels
from pythia.report.style import Names
from pythia.report.wording import METRIC_NAMES
from pythia.stats.rates import METRICS, Metric, rates_of
from pythia.stats.results import ConceptResult, Method


def transfer(
    results: Sequence[ConceptResult], method: Method = Method.PYTHIA, names: Names = None
) -> go.Figure:
    measured = [result for result in results if method in result.methods and result.prevalence]
    name = marks.label(method, names)
    if not measured:
        return nothing_to_draw(f"{name} has no results on a concept with cases.")
    traces = [
        trace | {"xaxis": ref("x", panel)}
        for panel, metric in enumerate(METRICS)
        for trace in _panel(measured, method, metric)
    ]
    keys = [
        marks.key(f"{name}: development", marker=marks.marker(method, 12, hollow=True)),
        marks.key("Validation", marker=marks.marker(method, 8)),
    ]
    return prevalence_panels(
        traces + keys,
        [METRIC_NAMES[metric] for metric in METRICS],
        [result.prevalence for result in measured],
    )


def _panel(results: Sequence[ConceptResult], method: Method, metric: Metric) -> list[Spec]:
    before, after = [], []
    for result in results:
        development = rates_of(result.development, method)[metric]
        validation = rates_of(result.validation, method)[metric]
        if development.value is None or validation.value is None:
            continue
        hover = marks.hover(
            result.concept,
            marks.rate_line("Development", development),
            marks.rate_line("Validation", validation),
            prevalence_line(result),
        )
        before.append(marks.Dot(result.prevalence, development.value, result.concept, hover))
        after.append(before[-1]._replace(y=validation.value))
    links = [((a.x, a.y), (b.x, b.y)) for a, b in zip(before, after, strict=True)]
    size = 5 if len(after) > 20 else 8
    # The ring is the larger, so that a rate that did not move shows as a dot within it.
    rings = marks.marker(method, hollow=True) | {"size": marks.pile_sizes(before, size * 1.7)}
    return [
        marks.segments(links, marks.stroke(method, 1.5, 0.45)),
        marks.dots(before, marker=rings | {"opacity": 0.85}),
        marks.dots(
            after,
            marker=marks.marker(method) | {"size": marks.pile_sizes(after, size), "opacity": 1},
        ),
    ]
