"""Specificity recovered from the comparator: the paper's Figure 4.

The paper shows only concepts whose lexicon flagged every note. Here those come first, and the
rest follow, so that losses are seen beside the gains.
"""

from collections.abc import Sequence

import plotly.graph_objects as go

from pythia.report.figures import canvas, marks
from pythia.report.style import INK, Names, faded
from pythia.report.wording import METRIC_NAMES, percent
from pythia.stats.rates import Rate, rates_of
from pythia.stats.results import ConceptResult, Method

_ROW_PIXELS = 24


def specificity_recovered(
    results: Sequence[ConceptResult], comparator: Method = Method.LEXICON, names: Names = None
) -> go.Figure:
    ours, theirs = marks.label(Method.PYTHIA, names), marks.label(comparator, names)
    rows = [
        (result, _specificity(result, comparator), _specificity(result, Method.PYTHIA))
        for result in results
        if comparator in result.methods and not all(result.validation.truth)
    ]
    if not rows:
        return canvas.nothing_to_draw(f"No concept has a specificity for {theirs} to compare.")
    rows.sort(key=lambda row: (row[1].hits > 0, (row[1].hits - row[2].hits) / row[1].total))

    starts, ends, captions = [], [], []
    for y, (result, before, after) in enumerate(rows):
        concept, total = result.concept, before.total
        hover = marks.hover(concept, marks.rate_line(theirs, before), marks.rate_line(ours, after))
        starts.append(marks.Dot(before.hits / total, y, concept, hover))
        ends.append(marks.Dot(after.hits / total, y, concept, hover))
        captions.append(f"{total - before.hits:,} → {total - after.hits:,} of {total:,}")
    links = [((a.x, a.y), (b.x, b.y)) for a, b in zip(starts, ends, strict=True)]
    margin = [dot._replace(x=0) for dot in ends]
    prevalences = [percent(result.prevalence) for result, _, _ in rows]
    lowest = min(dot.x for dot in starts + ends)
    column = {"visible": False, "range": [0, 1], "fixedrange": True}
    return canvas.figure(
        [
            marks.segments(links, {"color": faded(INK, 0.45), "width": 2}),
            marks.dots(
                starts,
                marker=marks.marker(comparator, 13, hollow=True),
                name=theirs,
                showlegend=True,
            ),
            marks.dots(ends, marker=marks.marker(Method.PYTHIA), name=ours, showlegend=True),
            marks.captions(margin, captions, xaxis="x2"),
            marks.captions(margin, prevalences, xaxis="x3"),
        ],
        max(len(rows) * _ROW_PIXELS, 50),
        xaxis=canvas.rate_axis(lowest=lowest, across=True, domain=[0, 0.56], side="top"),
        xaxis2=column | {"domain": [0.6, 0.82]},
        xaxis3=column | {"domain": [0.83, 1]},
        yaxis=canvas.row_axis([marks.plain(dot.concept, 26) for dot in ends]),
        annotations=[
            canvas.heading(f"<b>{METRIC_NAMES['specificity']}</b>", "x", lift=24),
            canvas.heading("<b>False alarms</b>", "x2"),
            canvas.heading("<b>Prevalence</b>", "x3"),
        ],
    )


def _specificity(result: ConceptResult, method: Method) -> Rate:
    return rates_of(result.validation, method).specificity
