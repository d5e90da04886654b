"""Finds the rows of Bian's units among any results."""

import math
from typing import Any

import pandas as pd

from dse.analysis.selection import Figures, figures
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
    keys = _keys(results, target)
    for position, name, words in zip(keys.index, keys["design"], keys["parameters"], strict=True):
        if name == design.name and wanted <= set(words.split()):
            return figures(results.iloc[[position]])
    return figures(results.iloc[:0])


def counted(results: pd.DataFrame, unit: str, figure: str, **changes: Any) -> float:
    """A count from simulation, which is the same on every target."""
    found = (measured(results, unit, t, **changes)[figure] for t in ("asic", "ecp5", "xc7"))
    return next((value for value in found if not math.isnan(value)), math.nan)


def verified(results: pd.DataFrame, target: str) -> pd.DataFrame:
    """Both families' rows on the commonest device or library, so that ratios mean something."""
    return results.iloc[_keys(results, target).index]


def _keys(results: pd.DataFrame, target: str) -> pd.DataFrame:
    """What names each `verified` row, indexed by its position."""
    columns = ["design", "target", "status", "parameters", "device"]
    keys = results.reindex(columns=columns).reset_index(drop=True)
    ours = keys["design"].isin([Frodo.name, RFilianore.name]) & keys["parameters"].notna()
    keys = keys.loc[ours & (keys["target"] == target) & (keys["status"] == "ok")]
    devices = keys["device"].astype(object).fillna("")
    return keys.loc[devices == devices.mode()[0]] if len(keys) else keys
