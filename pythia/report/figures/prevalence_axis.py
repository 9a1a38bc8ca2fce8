"""Panels with prevalence on a logarithmic axis, shaded below the paper's floor."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from pythia.report.figures.canvas import (
    Spec,
    axis,
    columns,
    figure,
    footing,
    heading,
    rate_axis,
    ref,
)
from pythia.report.figures.marks import key
from pythia.report.style import INK, SHADE
from pythia.report.wording import percent
from pythia.stats.prevalence import PREVALENCE_FLOOR
from pythia.stats.results import ConceptResult

_TICKS = (0.0001, 0.002, 0.01, PREVALENCE_FLOOR, 0.2, 1.0)


def prevalence_line(result: ConceptResult) -> str:
    return f"In {percent(result.prevalence)} of labelled notes"


def prevalence_panels(
    traces: Sequence[Spec], headings: Sequence[str], prevalences: Sequence[float], y_title: str = ""
) -> go.Figure:
    low, high = min(0.01, *prevalences) / 1.4, max(0.2, *prevalences) * 1.4
    panels = range(len(headings))
    x_axes = {
        ref("xaxis", panel): axis(
            type="log",
            domain=domain,
            anchor="y",
            range=[math.log10(low), math.log10(high)],
            tickangle=0,
            tickvals=_TICKS,
            ticktext=[f"{100 * tick:g} %" for tick in _TICKS],
        )
        for panel, domain in enumerate(columns(len(headings), gap=0.035))
    }
    x_title = footing("Share of notes with the concept (prevalence, log scale)")
    floor = {"type": "rect", "x0": low, "x1": PREVALENCE_FLOOR, "y0": 0, "y1": 1, "yref": "paper"}
    shading = {"fillcolor": SHADE, "line": {"width": 0}, "layer": "below"}
    floor_key = key(
        f"Under {percent(PREVALENCE_FLOOR)}: few cases",
        line={"color": SHADE, "width": 14},
    )
    keys = [floor_key]
    places = [
        list(zip(trace["x"], trace["y"], strict=True)) for trace in traces if "customdata" in trace
    ]
    if any(len(set(each)) < len(each) for each in places):
        keys.append(key("Larger: several concepts", marker={"color": INK, "size": 14}))
    return figure(
        [*traces, *keys],
        330,
        **x_axes,
        yaxis=rate_axis(y_title),
        shapes=[floor | shading | {"xref": ref("x", panel)} for panel in panels],
        annotations=[*(heading(f"<b>{headings[p]}</b>", ref("x", p)) for p in panels), x_title],
    )
