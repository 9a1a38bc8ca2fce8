"""The layout that all figures share.

Figures are put together as plain dictionaries and handed to Plotly once, which is far quicker
than adding to a figure piece by piece.
"""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from pythia.report.style import FONT, GRID, INK, TRANSPARENT

Spec = dict[str, Any]

# Plotly draws a figure twice if it has to widen a margin.
_LEFT = 84
_TOP = 88
_BOTTOM = 56
# Colours set in the template give way to a page's own theme, where it has one.
_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "size": 13, "color": INK},
        "hoverlabel": {"align": "left"},
    }
}


def figure(traces: Sequence[Spec], plot_height: float, **layout: Any) -> go.Figure:
    shared = {
        "template": _TEMPLATE,
        "height": round(plot_height) + _TOP + _BOTTOM,
        "margin": {"l": _LEFT, "r": 16, "t": _TOP, "b": _BOTTOM},
        "paper_bgcolor": TRANSPARENT,
        "plot_bgcolor": TRANSPARENT,
        "hovermode": "closest",
        "dragmode": False,
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "xref": "container",
            "yref": "container",
            "yanchor": "top",
            "bgcolor": TRANSPARENT,
            # A saved picture lacks the page's own font, and a wider one would overrun the keys.
            "font": {"family": "Helvetica, Arial, sans-serif"},
            "itemclick": False,
            "itemdoubleclick": False,
        },
    }
    # Plotly's check of every property would take longer than the rest of a page.
    return go.Figure(data=list(traces), layout=shared | layout, _validate=False)


def nothing_to_draw(reason: str) -> go.Figure:
    hidden = {"visible": False}
    note = {"text": reason, "xref": "paper", "yref": "paper", "showarrow": False}
    return figure([], 30, xaxis=hidden, yaxis=hidden, annotations=[note])


def axis(title: str = "", **settings: Any) -> Spec:
    return {
        "title": {"text": title, "font": {"size": 13}, "standoff": 10},
        "showgrid": True,
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
        "ticklabelstandoff": 4,
    } | settings


def rate_axis(title: str = "", lowest: float = 0.0, across: bool = False, **settings: Any) -> Spec:
    """From a round figure at or below `lowest` up to 100 %. Fewer labels fit `across` a panel."""
    start, step = next(
        (start, step) for start, step in ((80, 5), (60, 10), (0, 25)) if start <= 100 * lowest
    )
    ticks = range(start, 101, step)
    room = (100 - start) / 100 * 0.06
    scale = {
        "range": [start / 100 - room, 1 + room],
        "tickvals": [tick / 100 for tick in ticks],
        "ticktext": [
            "" if across and place % 2 else f"{tick} %" for place, tick in enumerate(ticks)
        ],
        "tickangle": 0,
    }
    return axis(title, **scale | settings)


def row_axis(labels: Sequence[str], **settings: Any) -> Spec:
    """Rows 0, 1, 2... from the top."""
    return axis(
        range=[len(labels) - 0.5, -0.5],
        tickvals=list(range(len(labels))),
        ticktext=list(labels),
        showgrid=False,
        **settings,
    )


def columns(count: int, gap: float = 0.05) -> list[list[float]]:
    """The domains of panels that stand side by side."""
    width = (1 - gap * (count - 1)) / count
    return [[i * (width + gap), min(1.0, i * (width + gap) + width)] for i in range(count)]


def ref(letter: str, panel: int) -> str:
    """Plotly's name for an axis of a panel counted from 0: x, x2, x3..."""
    return f"{letter}{panel + 1 if panel else ''}"


def heading(text: str, x_axis: str, y_axis: str = "y", lift: int = 4) -> Spec:
    return {
        "text": text,
        "xref": f"{x_axis} domain",
        "yref": f"{y_axis} domain",
        "x": 0,
        "y": 1,
        "xanchor": "left",
        "yanchor": "bottom",
        "yshift": lift,
        "align": "left",
        "showarrow": False,
    }


def footing(text: str, x: float = 0.5, xref: str = "paper", yref: str = "paper") -> Spec:
    """A title below the ticks, for where an axis's own would be off centre or repeated."""
    place = {"xref": xref, "yref": yref, "x": x, "y": 0, "xanchor": "center", "yanchor": "top"}
    return place | {"text": text, "yshift": -28, "showarrow": False}
