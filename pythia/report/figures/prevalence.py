"""Validation sensitivity against prevalence, a panel for each method: the paper's Figure 2."""

from collections.abc import Sequence

import plotly.graph_objects as go

from pythia.report.figures import marks
from pythia.report.figures.canvas import Spec, nothing_to_draw, ref
from pythia.report.figures.prevalence_axis import prevalence_line, prevalence_panels
from pythia.report.style import Names
from pythia.report.wording import METRIC_NAMES
from pythia.stats.rates import rates_of
from pythia.stats.results import ConceptResult, Method, methods_in


def sensitivity_by_prevalence(results: Sequence[ConceptResult], names: Names = None) -> go.Figure:
    measured = [result for result in results if any(result.validation.truth)]
    methods = methods_in(measured)
    if not methods:
        return nothing_to_draw("No validation note has a case to find.")
    traces = [
        trace | {"xaxis": ref("x", panel)}
        for panel, method in enumerate(methods)
        for trace in _panel([result for result in measured if method in result.methods], method)
    ]
    return prevalence_panels(
        [*traces, marks.range_key(width=1.5)],
        [marks.label(method, names) for method in methods],
        [result.prevalence for result in measured],
        METRIC_NAMES["sensitivity"],
    )


def _panel(results: Sequence[ConceptResult], method: Method) -> list[Spec]:
    dots, ranges = [], []
    for result in results:
        rate, x = rates_of(result.validation, method).sensitivity, result.prevalence
        if measured := rate.measured:
            hover = marks.hover(
                result.concept, marks.rate_line("Found", rate), prevalence_line(result)
            )
            dots.append(marks.Dot(x, measured.value, result.concept, hover))
            ranges.append(((x, measured.low), (x, measured.high)))
    crowded = len(dots) > 20
    sizes = marks.pile_sizes(dots, 7 if crowded else 9)
    return [
        marks.segments(ranges, marks.stroke(method, 1.5, 0.14 if crowded else 0.4)),
        marks.dots(dots, marker=marks.marker(method) | {"size": sizes, "opacity": 0.85}),
    ]
