"""The best measured core for each ring and for ML-KEM, and how to get it."""

from pathlib import Path

import pandas as pd

from dse.analysis.selection import on_commonest_device, select
from dse.results import ranking
from dse.results.files import records
from dse.studies.commands import export_command
from dse.studies.explorer import Explorer, Question

_FIGURES = ["target", "luts", "dsps", "brams", "cycles", "fmax_mhz"]


def best_cores(results: pd.DataFrame, source: Path | str | None = None) -> pd.DataFrame:
    """The least area-time on ECP5, or else the least area × cycles on xc7, with no hazard."""
    explorer, found = Explorer(results), []
    for ring in explorer.rings():
        ranked = explorer.rank(Question(ring=ring)).fitting
        safe = ranked.loc[ranked.reindex(columns=["hazards"])["hazards"].isna()]
        found += [
            (f"NTT, {ring}", r | {"parameters": r["words"]}, len(safe))
            for r in records(safe.head(1))
        ]
    for name, rows in select(results, design="ml-kem", set=None).groupby("set", sort=False):
        target = "ecp5" if "ecp5" in {*rows["target"]} else "xc7"
        safe = ranking.rank(on_commonest_device(rows.loc[rows["target"] == target])).fitting
        found += [(str(name).upper(), row, len(safe)) for row in records(safe.head(1))]
    table = [
        (
            problem,
            rivals,
            *(row.get(c) for c in _FIGURES),
            export_command(row, source) or row["design"],
        )
        for problem, row, rivals in found
    ]
    return pd.DataFrame(table, columns=["problem", "best of", *_FIGURES, "command"])
