"""Finds an NTT core's measured figures in any results."""

import math
from typing import Any

import pandas as pd

from dse.analysis.selection import Figures, figures, select, unnamed
from dse.designs.ntt import Ntt

#: How far LUT counts may differ, when Vivado counted the one and Yosys the other.
OTHER_TOOL = 0.2


def measured(results: pd.DataFrame, target: str | None = None, **parameters: Any) -> Figures:
    """The figures of the verified `ntt` row with these parameters, and defaults for the rest.

    Any figure that the results lack is NaN. With no `target`, only cycle counts mean anything.
    """
    # Two standards may share a ring, so n and q identify it and its name does not.
    wanted: dict[str, Any] = Ntt(**parameters).parameters() | {"ring": None}
    return figures(select(unnamed(results), design="ntt", target=target, **wanted))


def known(*values: float) -> bool:
    return not any(map(math.isnan, values))
