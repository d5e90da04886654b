"""Area, time and their product; Pareto fronts; ties."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

DERIVED = ("area", "time_us", "atp")
#: Figures closer than this differ by no more than the tools' own noise.
NOISE = 0.05


@dataclass(frozen=True, kw_only=True)
class Weights:
    """What each resource costs, in LUTs. The defaults are a convention, not a fact."""

    luts: float = 1
    ffs: float = 0
    dsps: float = 100
    brams: float = 150

    def terms(self) -> dict[str, float]:
        return {column: weight for column, weight in dataclasses.asdict(self).items() if weight}

    def __str__(self) -> str:
        terms = (name if w == 1 else f"{w:g}·{name}" for name, w in self.terms().items())
        return f"area = {' + '.join(terms)}"


DEFAULT_WEIGHTS = Weights()
_DEFAULT_TERMS = DEFAULT_WEIGHTS.terms()


def derived(row: Mapping[str, Any]) -> dict[str, Any]:
    """One row's `area`, `time_us` and `atp`. Each is None unless all that it needs is there."""
    area, time_us = row.get("area"), row.get("time_us")
    if all(row.get(column) is not None for column in _DEFAULT_TERMS):
        area = sum(row[column] * weight for column, weight in _DEFAULT_TERMS.items())
    if row.get("cycles") is not None and row.get("fmax_mhz"):
        time_us = row["cycles"] / row["fmax_mhz"]
    atp = None if area is None or time_us is None else area * time_us
    return {"area": area, "time_us": _rounded(time_us), "atp": _rounded(atp)}


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.7g}")


def with_metrics(results: pd.DataFrame, weights: Weights = DEFAULT_WEIGHTS) -> pd.DataFrame:
    """A copy of `results` with `area`, `time_us` and `atp` worked out from the raw counts.

    A row with no LUT count, such as one in standard cells, keeps the area that it has.
    """
    area: Any = sum(results[name].astype(float) * w for name, w in weights.terms().items())
    if "area" in results:
        area = area.where(results["luts"].notna(), results["area"].astype(float))
    time_us = results["cycles"].astype(float) / results["fmax_mhz"].astype(float)
    return results.assign(area=area, time_us=time_us, atp=area * time_us)


def pareto(
    results: pd.DataFrame, x: str = "area", y: str = "time_us", *, by: Sequence[str] = ()
) -> pd.Series:
    """True for each row that no other beats in both `x` and `y`, where less is better.

    Rows compete only with those that have the same values in the columns `by`. A row that lacks
    either figure, or whose `status` is not `ok`, is never on a front and beats nothing.
    """
    import pandas as pd

    table = results.reset_index(drop=True)
    entrants = table[x].notna() & table[y].notna()
    if "status" in table:
        entrants &= table["status"] == "ok"
    ranked = table.loc[entrants].sort_values([x, y])
    groups = [g for _, g in ranked.groupby(list(by), dropna=False)] if by else [ranked]
    on_front = [False] * len(table)
    for group in groups:
        best = None
        for position, pair in zip(group.index, zip(group[x], group[y], strict=True), strict=True):
            if best is None or pair[1] < best[1] or pair == best:
                on_front[position], best = True, pair
    return pd.Series(on_front, index=results.index, name="pareto", dtype=bool)


def is_tie(a: Any, b: Any, noise: float = NOISE) -> Any:
    """Whether two figures, or two columns row by row, are within `noise` of the smaller."""
    return (abs(a - b) <= noise * a) & (abs(a - b) <= noise * b)


def best(results: pd.DataFrame, column: str = "atp") -> pd.DataFrame:
    """The verified row with the least `column`, then every row that ties with it."""
    verified = results.loc[results["status"] == "ok"] if "status" in results else results
    ranked = verified.dropna(subset=column).sort_values(column, kind="stable")
    figures = ranked[column].astype(float)
    return ranked.loc[is_tie(figures, figures.min())]
