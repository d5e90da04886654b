"""Finds the rows of Bian's units among any results."""

import math
from typing import Any

import pandas as pd

from dse.analysis.selection import Figures, figures, on_commonest_device, select
from dse.designs.frodo import Frodo
from dse.designs.r_filianore import RFilianore

#: The parameter set of each Filianore unit, in the order of Tables 5 and 6.
FRODO_UNITS = {"F-I": "frodo-i", "F-II": "frodo-ii", "F-Rec": "frodo-rec"}
UNITS = (*FRODO_UNITS, "R-F")


def measured(results: pd.DataFrame, unit: str, target: str = "asic", **changes: Any) -> Figures:
    """The verified row of one of `UNITS`, with any changes. A figure that it lacks is NaN."""
    is_frodo = unit in FRODO_UNITS
    design = Frodo(set=FRODO_UNITS[unit], **changes) if is_frodo else RFilianore(**changes)
    # The set only supplies defaults: two that are overridden to the same values are one point.
    wanted = {f"{k}={value}".lower() for k, value in design.parameters().items() if k != "set"}
    rows = verified(results, target)
    points = zip(rows["design"], rows["parameters"], strict=True)
    return figures(rows.loc[[name == design.name and wanted <= {*w.split()} for name, w in points]])


def counted(results: pd.DataFrame, unit: str, figure: str, **changes: Any) -> float:
    """A count from simulation, which is the same on every target."""
    found = (measured(results, unit, t, **changes)[figure] for t in ("asic", "ecp5", "xc7"))
    return next((value for value in found if not math.isnan(value)), math.nan)


def verified(results: pd.DataFrame, target: str) -> pd.DataFrame:
    """Both families' rows on the commonest device or library."""
    ours = results.loc[results["design"].isin([Frodo.name, RFilianore.name])]
    rows = select(ours, target=target, parameters=None)
    return on_commonest_device(rows.loc[rows["parameters"].notna()])
