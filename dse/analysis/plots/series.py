"""Grouped bars and lines: each column of a frame is one series, over the frame's index."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from dse.analysis.plots import style
from dse.analysis.plots.style import COLOURS, GREY, INK, MARKERS, SMALL, plain
from dse.analysis.tables import number


def bars(
    values: pd.DataFrame | pd.Series,
    ylabel: str,
    *,
    title: str = "",
    low: pd.DataFrame | None = None,
    high: pd.DataFrame | None = None,
    log: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """A group of bars for each row of `values`, with whiskers from `low` to `high`.

    A column whose name holds "published" or "recomputed" is hollow and hatched, so that it
    cannot be taken for a measurement.
    """
    figure, ax = style.axes_of(ax)
    frame = pd.DataFrame(values).astype(float)
    width = 0.8 / max(frame.shape[1], 1)
    crowded = frame.size * len(figure.axes) > 14
    for index, (name, column) in enumerate(frame.items()):
        places = np.arange(len(frame)) - 0.4 + width * (index + 0.5)
        look: dict = {"color": _colour(frame, name)}
        if hatch := _hatch(name):
            look = {"color": "white", "edgecolor": GREY, "hatch": hatch, "linewidth": 0.8}
        ax.bar(places, column, width * 0.92, label=plain(name), **look)
        tops = column
        if low is not None and high is not None and name in high:
            bottoms, upper = (each[name].reindex(frame.index).astype(float) for each in (low, high))
            ax.vlines(places, bottoms, upper, color=INK, linewidth=1)
            tops = np.fmax(column, upper)
        for place, value, top in zip(places, column, tops, strict=True):
            if np.isfinite(value):
                ax.annotate(
                    number(float(f"{value:.3g}") if abs(value) < 1000 else value),
                    (place, top),
                    (0, 2),
                    textcoords="offset points",
                    ha="center",
                    va="bottom",
                    rotation=90 if crowded else 0,
                    fontsize=SMALL - 1,
                    color=INK,
                )
    ax.set_xticks(range(len(frame)), [_tick(name) for name in frame.index])
    ax.grid(axis="x", visible=False)
    ax.margins(y=0.18 if crowded else 0.1)
    _finish(ax, frame, ylabel, title, log)
    return figure


def lines(
    values: pd.DataFrame | pd.Series,
    ylabel: str,
    *,
    title: str = "",
    log: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """A line for each column of `values`, over an index of positive numbers such as 1, 2, 4, 8.

    A column whose name holds "published", "recomputed" or "bound" is grey, broken and hollow.
    """
    figure, ax = style.axes_of(ax)
    frame = pd.DataFrame(values).astype(float).sort_index()
    for index, (name, column) in enumerate(frame.items()):
        look: dict = {"color": _colour(frame, name)}
        if _hatch(name) or "bound" in str(name):
            look = {"color": GREY, "linestyle": "--", "markerfacecolor": "white"}
        known = column.dropna()
        marker = MARKERS[index % len(MARKERS)]
        ax.plot(known.index, known, marker=marker, markersize=5, label=plain(name), **look)
    if log:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    if len(frame) <= 12:
        ax.set_xticks(list(frame.index), [style.short(value) for value in frame.index])
    _finish(ax, frame, ylabel, title, log)
    return figure


def _hatch(name: object) -> str:
    text = str(name).lower()
    return "////" if "published" in text else "...." if "recomputed" in text else ""


def _colour(frame: pd.DataFrame, name: object) -> str:
    measured = [str(other) for other in frame.columns if not _hatch(other)]
    return GREY if _hatch(name) else COLOURS[style.series_index(str(name), measured) % len(COLOURS)]


def _tick(name: object) -> str:
    return "\n".join(map(plain, name)) if isinstance(name, tuple) else plain(name)


def _finish(ax: Axes, frame: pd.DataFrame, ylabel: str, title: str, log: bool) -> None:
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: style.short(value)))
    if log and (frame > 0).any(axis=None):
        style.log_scale(ax, "y")
    if not frame.notna().to_numpy().any():
        style.say_empty(ax)
    ax.set_xlabel(style.axis_label(str(frame.index.name or "")))
    ax.set_ylabel(style.axis_label(ylabel))
    style.set_title(ax, title)
    style.legend(ax, str(frame.columns.name or ""))
