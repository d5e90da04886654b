"""Finds an NTT core's measured figures in any results."""

import math
from typing import Any

import pandas as pd

from dse.analysis.selection import Figures, figures, on_usual_device, select, unnamed
from dse.designs.ntt import Ntt
from dse.results.ranking import surest


def measured(results: pd.DataFrame, target: str | None = None, **parameters: Any) -> Figures:
    """The figures of the verified `ntt` row with these parameters, and defaults for the rest.

    Any figure that the results lack is NaN. With no `target`, only cycle counts mean anything.
    """
    # Two standards may share a ring, so n and q identify it and its name does not.
    wanted: dict[str, Any] = Ntt(**parameters).parameters() | {"ring": None}
    rows = select(results, design="ntt", target=target, **wanted)
    return figures(surest(unnamed(on_usual_device(rows))))


def known(*values: float) -> bool:
    return not any(map(math.isnan, values))
