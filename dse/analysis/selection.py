"""Finds rows in any results, including ones that lack the rows or the columns asked for."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

#: One row. A figure that it lacks is NaN.
Figures = Mapping[str, Any]


def select(results: pd.DataFrame, status: str = "ok", **values: object) -> pd.DataFrame:
    """The rows with this status and these values, in order. A value of `None` matches any."""
    wanted = {name: value for name, value in values.items() if value is not None}
    rows = results.reindex(columns=[*dict.fromkeys([*results, *values, "status", "seeds"])])
    for name, value in {**wanted, "status": status}.items():
        rows = rows.loc[rows[name].astype(object).isin([value])]
    return rows


def on_commonest_device(rows: pd.DataFrame) -> pd.DataFrame:
    """Those of `rows` that share a device or a cell library, so that ratios mean something."""
    devices = rows.reindex(columns=["device"])["device"].astype(object).fillna("")
    return rows.loc[devices.isin([*devices.mode()][:1])]


def most_seeds_first(rows: pd.DataFrame) -> pd.DataFrame:
    """A point may have been routed more than once, and its surest Fmax has the most seeds."""
    counts = [len(str(seeds).split()) for seeds in rows["seeds"]]
    return rows.iloc[sorted(range(len(rows)), key=lambda position: -counts[position])]


def figures(rows: pd.DataFrame) -> Figures:
    """The first of `rows`. With no rows, every figure is NaN."""
    return defaultdict(lambda: math.nan, rows.iloc[0].dropna().to_dict() if len(rows) else {})
