"""The markers, lines and labels that figures share."""

import html
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pythia.report.figures.canvas import Spec
from pythia.report.style import INK, METHOD_COLOURS, METHOD_MARKERS, Names, faded, method_name
from pythia.report.wording import rate_text
from pythia.stats.rates import Rate
from pythia.stats.results import Method

Place = tuple[float, float]
TARGET_LINE = {"color": INK, "width": 1.5, "dash": "dash"}
_MOST_HOVER_ENTRIES = 5


class Dot(NamedTuple):
    x: float
    y: float
    concept: str
    hover: str


def plain(text: str, most: int = 80) -> str:
    """Plotly reads tags in labels, and TeX between dollar signs; a user's text is neither."""
    text = " ".join(text.split())
    if len(text) > most:
        # Long names often differ only at the end.
        tail = most // 3
        text = f"{text[: most - tail - 1]}…{text[-tail:]}"
    return html.escape(text, quote=False).replace("$", "&#36;")


def label(method: Method, names: Names) -> str:
    return plain(method_name(method, names))


def hover(concept: str, *lines: str) -> str:
    return "<br>".join([f"<b>{plain(concept)}</b>", *lines])


def rate_line(who: str, rate: Rate) -> str:
    return f"{who}: {rate_text(rate)}"


def marker(method: Method, size: float = 9, hollow: bool = False) -> Spec:
    colour = METHOD_COLOURS[method]
    return {
        "symbol": METHOD_MARKERS[method] + ("-open" if hollow else ""),
        "color": colour,
        "size": size,
        "line": {"color": colour, "width": 1.5 if hollow else 0},
    }


def stroke(method: Method, width: float, opacity: float = 1.0) -> Spec:
    return {"color": faded(METHOD_COLOURS[method], opacity), "width": width}


def dots(points: Sequence[Dot], **settings: Any) -> Spec:
    """Markers that carry their concept for a click. Those that coincide share one hover text."""
    together = _together(points)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [dot.x for dot in points],
        "y": [dot.y for dot in points],
        "customdata": [[dot.concept] for dot in points],
        "hovertext": [_shared_hover(together[dot.x, dot.y]) for dot in points],
        "hoverinfo": "text",
        "showlegend": False,
        "cliponaxis": False,
    } | settings


def captions(points: Sequence[Dot], texts: Sequence[str], **settings: Any) -> Spec:
    """Small text that starts at each point."""
    look = {"mode": "text", "textposition": "middle right", "textfont": {"size": 12}}
    return dots(points, text=list(texts), **look | settings)


def pile_sizes(points: Sequence[Dot], size: float = 9) -> list[float]:
    """A marker's area grows with the number of concepts that lie on that very spot."""
    together = _together(points)
    return [size * min(3.0, len(together[dot.x, dot.y]) ** 0.5) for dot in points]


def segments(paths: Iterable[Sequence[Place]], line: Spec, **settings: Any) -> Spec:
    """Any number of separate lines in one trace."""
    places = [place for path in paths for place in (*path, (None, None))]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [x for x, _ in places],
        "y": [y for _, y in places],
        "line": line,
        "hoverinfo": "skip",
        "showlegend": False,
    } | settings


def boxes(corners: Iterable[tuple[Place, Place]], colour: str) -> Spec:
    """Shaded rectangles in one trace, which is quicker than a shape for each."""
    outlines = [((x0, y0), (x1, y0), (x1, y1), (x0, y1)) for (x0, y0), (x1, y1) in corners]
    return segments(outlines, {"width": 0}, fill="toself", fillcolor=colour)


def key(name: str, **look: Spec) -> Spec:
    """A legend entry that draws nothing itself. Give it a marker or a line."""
    mode = "lines" if "line" in look else "markers"
    return {"type": "scatter", "mode": mode, "x": [None], "y": [None], "name": name, **look}


def range_key(width: float) -> Spec:
    return key("Likely range (95 % interval)", line={"color": faded(INK, 0.5), "width": width})


def _together(points: Sequence[Dot]) -> dict[Place, list[str]]:
    hovers = defaultdict(list)
    for dot in points:
        hovers[dot.x, dot.y].append(dot.hover)
    return hovers


def _shared_hover(hovers: list[str]) -> str:
    hidden = len(hovers) - _MOST_HOVER_ENTRIES
    return "<br>".join(hovers[:_MOST_HOVER_ENTRIES] + [f"and {hidden} more"] * (hidden > 0))
