"""Design points, sweeps and results, laid out for a terminal or a notebook."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

from dse import designs
from dse.analysis import metrics
from dse.designs import Design

if TYPE_CHECKING:
    import pandas as pd

    from dse.sweep.plan import Sweep

_SHOWN_FIGURES = ("cycles", "luts", "ffs", "dsps", "brams", "fmax_mhz", *metrics.DERIVED)
_SHOWN_POINTS = 20


def headline(family: type[Design]) -> str:
    """The first paragraph of a family's docstring."""
    return " ".join((inspect.getdoc(family) or "").split("\n\n")[0].split())


def design_html(design: Design) -> str:
    rows = [
        (field.name, str(value), field.metadata.get("help", ""))
        for field in dataclasses.fields(design)
        if (value := getattr(design, field.name)) is not None
    ]
    table = tabulate(rows, ("parameter", "value", ""), "html", disable_numparse=True)
    return f"<p><b>{escape(design.name)}</b>: {escape(headline(type(design)))}</p>{table}"


def sweep_html(sweep: Sweep) -> str:
    rows = [
        {"design": p.family, **p.parameters, "target": p.flow.name, "cannot exist": p.refusal}
        for p in sweep.points[:_SHOWN_POINTS]
    ]
    shown = [{k: str(v) for k, v in row.items() if v not in (None, "")} for row in rows]
    more = f", of which the first {_SHOWN_POINTS} are shown" if len(sweep) > len(rows) else ""
    title = f"<b>{escape(sweep.name)}</b>: {len(sweep)} points{more}. {escape(sweep.description)}"
    return f"<p>{title}</p>{tabulate(shown, 'keys', 'html', disable_numparse=True)}"


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """The columns worth reading: those that tell the rows apart, the main figures, and `pareto`.

    `pareto` is true where no verified row of the same design, target and problem (n, q and the
    like) beats it in area and time together. On a target with no clock, cycles stand for time.
    """
    table = results.reset_index(drop=True)
    on_front = {}
    for _, group in _groups(table):
        on_front |= _front(group).to_dict()
    table["pareto"] = [on_front[index] for index in table.index]
    labels = [c for c in _labels(table) if len(table[c].unique()) > 1]
    outcome = ["status", *_SHOWN_FIGURES, "pareto", "message"]
    shown = [c for c in dict.fromkeys([*labels, *outcome]) if _is_filled(table, c)]
    return table.loc[:, shown].set_axis(results.index)


def _is_filled(table: pd.DataFrame, column: str) -> bool:
    return column in table and any(table[column].notna())


def _labels(table: pd.DataFrame) -> list[str]:
    names = [*map(str, table.columns)]
    return [*names[: names.index("target") + 1], *(["options"] if "options" in names else [])]


def _groups(table: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    yield from table.groupby(["design", "target"], sort=False)


def _front(group: pd.DataFrame) -> pd.Series:
    name = group["design"].iloc[0]
    problem = (designs.family(name) if name in designs.names() else Design).problem
    time = "time_us" if _is_filled(group, "time_us") else "cycles"
    return metrics.pareto(group, "area", time, by=[c for c in (*problem, "device") if c in group])


def results_text(results: pd.DataFrame) -> str:
    """A table for each design and target, under a title with what all its rows share."""
    blocks = []
    for (name, target), group in _groups(results):
        table = summary(group)
        shared = [
            f"{column}={_cell(group[column].iloc[0], column)}"
            for column in _labels(group)
            if column not in (*table, "design", "target") and _is_filled(group, column)
        ]
        if not any(table["pareto"]):
            table = table.drop(columns="pareto")
        if {*table["status"]} == {"ok"}:
            table = table.drop(columns="status")
        cells = {c: [_cell(value, str(c)) for value in table[c].astype(object)] for c in table}
        align = ["right" if table[c].dtype.kind in "iuf" else "left" for c in table]
        body = tabulate(cells, "keys", disable_numparse=True, colalign=align)
        blocks.append(f"{name} on {target}: {' '.join(shared)}".rstrip(": ") + f"\n\n{body}")
    legend = (
        f"* on the Pareto front of area and time (or cycles, with no clock). On FPGAs, "
        f"{metrics.DEFAULT_WEIGHTS}.\natp = area · time_us. "
        f"Figures within {metrics.NOISE:.0%} are a tie."
    )
    return "\n\n".join([*blocks, legend] if _is_filled(results, "area") else blocks)


def _cell(value: Any, column: str) -> str:
    import pandas as pd

    if pd.isna(value):
        return ""
    if column == "pareto":
        return "*" if value else ""
    if isinstance(value, float) and column in _SHOWN_FIGURES:
        return f"{value:.{ {'fmax_mhz': 1, 'time_us': 3}.get(column, 0) }f}"
    return str(value).lower() if pd.api.types.is_bool(value) else str(value)
