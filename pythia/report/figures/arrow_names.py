"""The concepts' names at the side of a displacement panel, each one clickable."""

from collections.abc import Sequence
from typing import NamedTuple

from pythia.report.figures import marks
from pythia.report.figures.arrows import Arrow, place_of
from pythia.report.figures.canvas import Spec
from pythia.report.figures.marks import Dot
from pythia.report.style import INK, faded

NAME_PIXELS = 15


class Margin(NamedTuple):
    """The room for names, in the panel's own units, and its height on the screen."""

    left: float
    right: float
    bottom: float
    top: float
    pixels: int

    @property
    def line_height(self) -> float:
        return (self.top - self.bottom) * NAME_PIXELS / self.pixels


def tethered(arrows: Sequence[Arrow], margin: Margin) -> list[Spec]:
    """Each name as level with its arrow's head as the others allow, and joined to it."""
    # Highest first, and those that end level from left to right.
    arrows = sorted(arrows, key=lambda a: (-a.move.end.sensitivity, a.move.end.specificity))
    wanted = [arrow.move.end.sensitivity for arrow in arrows]
    heights = _spread(wanted, margin.line_height, margin.bottom + margin.line_height / 2)
    dots = [arrow.dot((margin.left, y)) for arrow, y in zip(arrows, heights, strict=True)]
    tethers = [(place_of(a.move.end), (dot.x, dot.y)) for a, dot in zip(arrows, dots, strict=True)]
    return [
        marks.segments(tethers, {"color": faded(INK, 0.5), "width": 0.7}),
        *_names(arrows, dots, margin.right - margin.left),
    ]


def listed(arrows: Sequence[Arrow], margin: Margin, columns: int) -> list[Spec]:
    """In alphabetical order, down one column and then the next."""
    arrows = sorted(arrows, key=lambda arrow: arrow.move.concept.casefold())
    width = (margin.right - margin.left) / columns
    places = (
        (margin.left + (column + 0.12) * width, margin.top - (line + 0.5) * margin.line_height)
        for column in range(columns)
        for line in range(margin.pixels // NAME_PIXELS)
    )
    return _names(arrows, [a.dot(p) for a, p in zip(arrows, places, strict=False)], 0.88 * width)


def _names(arrows: Sequence[Arrow], dots: Sequence[Dot], width: float) -> list[Spec]:
    labels = [
        f" {marks.plain(dot.concept, 19)} (tie)"
        if arrow.move.tie
        else f" {marks.plain(dot.concept, 22)}"
        for arrow, dot in zip(arrows, dots, strict=True)
    ]
    # Plotly takes clicks near markers only, so unseen ones lie along each name.
    along = [dot._replace(x=dot.x + width * part) for dot in dots for part in (0.2, 0.4, 0.6, 0.8)]
    return [
        marks.captions(dots, labels, mode="markers+text", marker={"size": 5, "color": INK}),
        marks.dots(along, marker={"color": INK, "opacity": 0}),
    ]


def _spread(falling: Sequence[float], step: float, lowest: float) -> list[float]:
    """Push heights down until they are a step apart, but leave room for those below."""
    heights: list[float] = []
    for index, wanted in enumerate(falling):
        highest = min(wanted, heights[-1] - step) if heights else wanted
        heights.append(max(highest, lowest + step * (len(falling) - 1 - index)))
    return heights
