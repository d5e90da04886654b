"""Plots of any results, whose axes, colours and labels are chosen from what varies in them."""

import math
import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from dse import designs
from dse.analysis.plots import style
from dse.analysis.plots.tradeoff import area_time

_MAX_PANELS = 9


def save_plots(results: pd.DataFrame, folder: Path) -> list[Path]:
    """Write DESIGN-TARGET.png for each design and target that has figures, and give the files."""
    files: list[Path] = []
    measured = results.dropna(subset="area")
    for name, rows in measured.groupby(measured["design"] + "-" + measured["target"]):
        stem = re.sub(r"[^\w-]", "_", str(name))[-100:]
        taken = folder / f"{stem}.png" in files
        files.append(folder / (f"{stem}-{len(files)}.png" if taken else f"{stem}.png"))
        folder.mkdir(parents=True, exist_ok=True)
        style.save(plot_results(rows), files[-1], "png", dpi=130)
    return files


def plot_results(rows: pd.DataFrame) -> Figure:
    """Area against time for rows of one design and target, with a panel for each problem."""
    rows = rows.dropna(axis="columns", how="all")
    parameters = [str(name) for name in rows.columns[1 : list(rows).index("target")]]
    design = rows["design"].iloc[0]
    family = designs.family(design) if design in designs.names() else designs.Design
    # Points that compute different things do not share a front.
    problem = distinguishing(rows, [name for name in family.problem if name in parameters])
    groups = [part for _, part in rows.groupby(problem, dropna=False)] if problem else [rows]
    shares_front = len(groups) <= min(_MAX_PANELS, max(len(rows) // 2, 1))
    if not shares_front:
        groups, problem = [rows], []
    choices = [*parameters, "options"] if "options" in rows else parameters
    choices = [name for name in distinguishing(rows, problem + choices) if name not in problem]
    colour = _colour(rows, choices)
    labelled = [name for name in choices if name != colour]

    columns = min(len(groups), 2 if len(groups) == 4 else 3)
    figure, axes = style.subplots(math.ceil(len(groups) / columns), columns, squeeze=False)
    for ax, part in zip(axes.flat, groups, strict=False):
        area_time(
            part,
            colour=colour,
            label=lambda row: describe(row, labelled),
            x=next((x for x in ("time_us", "cycles") if x in rows), "area"),
            front=shares_front,
            title=describe(part.iloc[0], problem),
            ax=ax,
        )
        if "nand2" in rows:
            ax.set_ylabel(style.axis_label("nand2"))
    for ax in axes.flat[len(groups) :]:
        ax.set_visible(False)
    first = rows.iloc[0]
    fixed = [name for name in ("n", "q") if name in rows and len(set(rows[name])) == 1]
    heading = [f"{first['design']} on {first['target']}", describe(first, fixed)]
    figure.suptitle(style.plain(", ".join(filter(None, heading))), fontsize=11)
    return figure


def distinguishing(rows: pd.DataFrame, candidates: list[str]) -> list[str]:
    """The `candidates` that tell apart rows which the ones before them do not."""
    chosen: list[str] = []
    count = 1
    for name in dict.fromkeys(candidates):
        if (distinct := len(rows.drop_duplicates([*chosen, name]))) > count:
            chosen, count = [*chosen, name], distinct
    return chosen


def describe(row: pd.Series, names: list[str]) -> str:
    """The row's values of these parameters, as the command line spells them."""
    values = {name: value for name, value in row.loc[names].items() if not pd.isna(value)}
    return " ".join(f"{name}={value}".removesuffix(".0") for name, value in values.items())


def _colour(rows: pd.DataFrame, choices: list[str]) -> str | None:
    """The parameter to colour by: a named choice rather than a count, and one with many values."""
    few = [name for name in choices if len(set(rows[name].dropna())) <= len(style.COLOURS)]
    named = [name for name in few if not pd.api.types.is_numeric_dtype(rows[name])]
    return max(named or few[1:], key=lambda name: len(set(rows[name].dropna())), default=None)
