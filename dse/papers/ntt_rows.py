"""Finds an NTT core's measured figures in any results."""

import math
from collections import defaultdict
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from dse.designs.ntt import Ntt

#: How far LUT counts may differ, when Vivado counted the one and Yosys the other.
OTHER_TOOL = 0.2

Figures = Mapping[str, float]


def measured(results: pd.DataFrame, target: str | None = None, **parameters: Any) -> Figures:
    """The figures of the verified `ntt` row with these parameters, and defaults for the rest.

    Any figure that the results lack is NaN. With no `target`, only cycle counts mean anything.
    """
    # Two standards may share a ring, so n and q identify it and its name does not.
    wanted = Ntt(**parameters).parameters() | {"ring": None, "target": target}
    matches = pd.Series(True, index=results.index)
    for column, value in {**wanted, "design": "ntt", "status": "ok"}.items():
        if value is not None:
            matches &= results[column].isin([value]) if column in results else False
    rows = results.loc[matches].to_dict("records")
    row = max(rows, key=lambda row: len(str(row.get("seeds")).split()), default={})
    figures = {str(name): float(value) for name, value in row.items() if isinstance(value, Real)}
    return defaultdict(lambda: math.nan, figures)


def known(*figures: float) -> bool:
    return not any(map(math.isnan, figures))
