"""Plots as SVG that carries its own colours and legend, so that it looks the same outside the page.

matplotlib draws the axes and lines. The words are left to `plots.html`, as matplotlib's fonts lack Japanese.
"""

import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from radsift.core.arrays import Floats
from radsift.evaluation.summaries import TargetEvaluation
from radsift.render.cells import Table, figure, interval, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED_TICKS = 6
_MAX_SERIES = 20

# Okabe and Ito's colours suit colour-blind readers, and the dashes and shapes suit print in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_DASHES = ((), (4, 1.5), (1, 1.5))
_SHAPES = (("o", "●"), ("^", "▲"), ("s", "■"))
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 12, 6, 34  # Margins, in points.
_LINE_WIDTH = 1.4


@dataclass(frozen=True)
class Key:
    """An entry of a legend: a line with these `dashes`, or else the `shape`."""

    label: str
    colour: str
    dashes: str
    shape: str | None


@dataclass(frozen=True)
class Plot:
    """`drawing` is SVG of this size in points, with room in it for the names of the axes."""

    title: str
    x: str
    y: str
    width: float
    height: float
    drawing: str
    legend: list[Key]


class TargetPlots:
    """Draws every target on the same axes, since making axes is most of a plot's cost."""

    def __call__(self, target: TargetEvaluation) -> list[Plot]:
        """Those of the ROC, precision-recall and calibration plots that the target has figures for."""
        roc, precision_recall = [], []
        commonest = sorted(target.classes, key=lambda each: -each.reports)
        for each in commonest:
            if each.curves and target.positive in (None, each.label):
                label = f"{each.label}{' against the rest' if target.all_classes else ''}"
                label = f"class {label}" if label.isdigit() else label
                roc.append((f"{label}: AUROC {figure(each.auroc)} {interval(each.auroc)}", each.curves.roc))
                cases = f"{label}: {each.reports:,} of {target.reports:,} reports"
                precision_recall.append((cases, each.curves.precision_recall))
        bins = np.array([(each.confidence, each.accuracy) for each in target.calibration]).T
        error = f"calibration error {figure(target.calibration_error)} {interval(target.calibration_error)}"
        calibration = [(error, bins)] if target.calibration else []
        return [
            _plot(self._axes[diagonal], f"{kind}: {target.name}", x, y, series, has_dots=dots)
            for kind, x, y, series, diagonal, dots in (
                ("ROC", "1 - specificity", "Sensitivity", roc, True, False),
                ("Precision-recall", "Recall", "Precision", precision_recall, False, False),
                ("Calibration", "Confidence", "Share correct", calibration, True, True),
            )
            if series
        ]

    @cached_property
    def _axes(self) -> tuple["Axes", "Axes"]:
        """Without a diagonal, and with one."""
        plain, guided, ticks = _new_axes(238, 220), _new_axes(238, 220), np.linspace(0, 1, 6)
        for axes in plain, guided:
            axes.set(xlim=(0, 1), ylim=(0, 1), xticks=ticks, yticks=ticks)
        guided.plot([0, 1], [0, 1], color="#888888", ls="--", lw=0.6, clip_on=False)
        return plain, guided


def line_chart(table: Table) -> Plot:
    """Each later column against the first, whose words, such as months, are evenly spaced."""
    x, *columns = np.array([[number(value) for value in row] for row in table.rows]).T
    across, *names = table.columns
    axes = _new_axes(400, 220)
    axes.locator_params(axis="x", integer=True)
    if not table.is_numeric(0):
        x, step = np.arange(len(x)), math.ceil(len(x) / _MOST_NAMED_TICKS)
        axes.set_xticks(x[::step], [str(row[0]) for row in table.rows[::step]], parse_math=False)
    series = [(name, np.array([x, y])) for name, y in zip(names, columns, strict=True)]
    return _plot(axes, table.title, across, names[0] if len(names) == 1 else "", series, len(x) <= 30)


def scatter_chart(table: Table) -> Plot:
    series = [(group, np.array(points).T) for group, points in table.points().items()]
    _, x, y = table.columns
    return _plot(_new_axes(360, 290), table.title, x, y, series, has_dots=True, has_lines=False)


def bars(table: Table) -> list[tuple[float, float]]:
    """The start and length of a bar for each row's last value, on a scale of 100."""
    values = [value if math.isfinite(value := number(row[-1])) else 0.0 for row in table.rows]
    low, high = min(0.0, *values), max(0.0, *values)
    scale = 100 / ((high - low) or 1)
    return [(round((min(value, 0) - low) * scale, 1), round(abs(value) * scale, 1)) for value in values]


def room(texts: Iterable[object], size: float) -> int:
    """About the width of the widest text, in a font of this size."""
    return math.ceil(0.56 * size * max((cell_len(str(text)) for text in texts), default=0))


def _new_axes(width: int, height: int) -> "Axes":
    from matplotlib.figure import Figure

    sheet = Figure(figsize=(width / 72, height / 72), frameon=False)
    sheet.subplots_adjust(_LEFT / width, _BOTTOM / height, 1 - _RIGHT / width, 1 - _TOP / height)
    axes = sheet.add_subplot(frameon=False)
    axes.tick_params(length=0, pad=5, labelsize=8)
    axes.grid(clip_on=False, color="#dddddd", linewidth=0.5)
    return axes


def _plot(
    axes: "Axes",
    title: str,
    x: str,
    y: str,
    series: Sequence[tuple[str, Floats]],
    has_dots: bool,
    has_lines: bool = True,
) -> Plot:
    lines, legend = [], []
    for place, (label, points) in enumerate(series[:_MAX_SERIES]):
        colour, dashes, (marker, shape) = _COLOURS[place % 7], _DASHES[place % 3], _SHAPES[place % 3]
        style: dict[str, Any] = {"ls": (0, dashes) if has_lines else "none", "marker": marker * has_dots}
        style |= {"color": colour, "lw": _LINE_WIDTH, "ms": 3}
        lines += axes.plot(*points, gid=f"series s{place}", clip_on=False, **style)
        pattern = " ".join(f"{length * _LINE_WIDTH:g}" for length in dashes) or "none"
        legend.append(Key(label, colour, pattern, None if has_lines else shape))
    if len(series) > _MAX_SERIES:
        title += f" ({_MAX_SERIES} of {len(series)} shown)"
    drawing = _svg(axes)
    for line in lines:
        line.remove()
    _, _, width, height = axes.figure.bbox.bounds * np.array(72 / axes.figure.dpi)
    return Plot(title, x, y, round(width), round(height), drawing, legend)


def _svg(axes: "Axes") -> str:
    """Styles become attributes: the page's policy allows no others, and every program reads those."""
    import matplotlib

    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "radsift"}):
        axes.figure.figure.savefig(drawing, format="svg", metadata={"Date": None})
    svg = drawing.getvalue()
    svg = svg[svg.index('<g id="figure_1"') : svg.rindex("</svg>")]
    svg = re.sub(r'style="([^"]*)"', lambda style: _attributes(style[1]), svg)
    svg = re.sub(r'<g id="(series s\d+)"', r'<g class="\1"', svg)
    svg = re.sub(r'(?<=<g) id="[^"]*"', "", svg)  # They would repeat between plots.
    return re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+(?=[^<>]*>)", r"\1", svg))


def _attributes(style: str) -> str:
    pairs = re.findall(r"([\w-]+): ([^;]+)", style)
    return " ".join(f'{name}="{value}"' for name, value in pairs if name not in ("font", "font-family"))
