"""Plots as inline SVG. The page's style sheet colours them, so they follow its light or dark theme.

Labels go in the page's legend and never through matplotlib, whose fonts lack Japanese.
"""

import io
import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from radsift.core.arrays import Floats
from radsift.evaluation.summaries import ClassScores, TargetEvaluation
from radsift.render.cells import Table, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SERIES = 20


def plotted_classes(target: TargetEvaluation) -> list[ClassScores]:
    """The positive class or, if there is none, the commonest classes."""
    drawn = [each for each in target.classes if each.curves and target.positive in (None, each.label)]
    return sorted(drawn, key=lambda each: -each.reports)[:MAX_SERIES]


class TargetPlots:
    """Draws every target on the same axes, since making axes is most of a plot's cost."""

    def __call__(self, target: TargetEvaluation) -> list[str]:
        """Those of the ROC, precision-recall and calibration plots that the target has figures for."""
        roc, precision_recall, calibration = self._axes
        curves = [each.curves for each in plotted_classes(target) if each.curves]
        bins = np.array([(each.confidence, each.accuracy) for each in target.calibration]).T
        return [
            _svg(axes, series, marker, kind)
            for axes, series, marker, kind in (
                (roc, [each.roc for each in curves], "", "series"),
                (precision_recall, [each.precision_recall for each in curves], "", "series"),
                (calibration, [bins] if target.calibration else [], "o", "overall"),
            )
            if series
        ]

    @cached_property
    def _axes(self) -> list["Axes"]:
        made = []
        for title, x, y, diagonal in (
            ("ROC", "1 - specificity", "Sensitivity", True),
            ("Precision-recall", "Recall", "Precision", False),
            ("Calibration", "Confidence", "Share correct", True),
        ):
            axes, ticks = _new_axes(3.3, 3.3), np.linspace(0, 1, 6)
            axes.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks, xlabel=x, ylabel=y)
            # Fixed places spare matplotlib from measuring every tick label.
            axes.set_title(title, y=1.02)
            axes.xaxis.set_label_coords(0.5, -0.1)
            axes.yaxis.set_label_coords(-0.13, 0.5)
            if diagonal:
                axes.plot([0, 1], [0, 1], gid="guide", clip_on=False)
            made.append(axes)
        return made


def line_chart(table: Table) -> str:
    """Each later column against the first, or against the row number if the first is not numeric."""
    x, *columns = np.array([[number(value) for value in row] for row in table.rows]).T
    x = x if table.is_numeric(0) else np.arange(1, len(x) + 1)
    axes = _new_axes(6, 3)
    axes.locator_params(axis="x", integer=True)
    return _svg(axes, [np.array([x, y]) for y in columns[:MAX_SERIES]], "o" if len(x) <= 30 else "")


def scatter_chart(table: Table) -> str:
    axes = _new_axes(5, 4)
    return _svg(
        axes, [np.array(points).T for points in table.points().values()][:MAX_SERIES], "o", join="none"
    )


def bars(table: Table) -> list[tuple[float, float]]:
    """The start and length of a bar for each row's last value, on a scale of 100."""
    values = [value if math.isfinite(value := number(row[-1])) else 0.0 for row in table.rows]
    low, high = min(0.0, *values), max(0.0, *values)
    scale = 100 / ((high - low) or 1)
    return [(round((min(value, 0) - low) * scale, 1), round(abs(value) * scale, 1)) for value in values]


def _new_axes(width: float, height: float) -> "Axes":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), frameon=False)
    axes = figure.add_axes((0.6 / width, 0.5 / height, 1 - 0.75 / width, 1 - 0.85 / height), frameon=False)
    axes.tick_params(length=0, pad=5)
    axes.grid(clip_on=False)
    return axes


def _svg(axes: "Axes", series: Sequence[Floats], marker: str, kind: str = "series", join: str = "-") -> str:
    import matplotlib

    lines = [
        axes.plot(*points, gid=f"{kind} s{place}", marker=marker, ls=join, markersize=4, clip_on=False)[0]
        for place, points in enumerate(series)
    ]
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "radsift"}):
        axes.figure.figure.savefig(drawing, format="svg", metadata={"Date": None})
    for line in lines:
        line.remove()
    # The content security policy allows no style attributes, and ids would repeat between plots.
    svg = re.sub(r"(?s)^.*?(?=<svg)|<metadata>.*?</metadata>|<style.*?</style>", "", drawing.getvalue())
    svg = re.sub(r'style="[^"]*text-anchor: (\w+)[^"]*"', r'text-anchor="\1"', svg)
    svg = re.sub(r'<g id="(\w+ s\d+|guide)"', r'<g class="\1"', svg)
    svg = re.sub(r' (?:style|xmlns(?::\w+)?)="[^"]*"|(?<=<g) id="[^"]*"', "", svg)
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+(?=[^<>]*>)", r"\1", svg))
