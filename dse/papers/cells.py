"""Cell counts and clocks, judged in one way for every paper."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import pandas as pd
from amaranth.hdl import Fragment, Value

from dse import designs
from dse.analysis.selection import Figures
from dse.core import values
from dse.designs import Design
from dse.papers.claims import OTHER_TOOL, Check
from dse.sweep.stored import rebuilt
from hdl.streams import SkidBuffer

CELLS = {
    "luts": "LUTs",
    "ffs": "flip-flops, less port buffers",
    "dsps": "DSPs",
    "brams": "18-kbit block RAMs",
}
SEEDS = 3


@cache
def port_registers(design: Design) -> int:
    """The flip-flops of the skid buffers, which we put at ports, and the papers' cores lack."""

    def within(fragment: Any) -> int:
        buffers = (each for each in fragment.origins or () if isinstance(each, SkidBuffer))
        own = sum(2 * len(Value.cast(each.i.payload)) + 2 for each in buffers)
        return own + sum(within(part) for part, *_ in fragment.subfragments)

    return within(Fragment.get(design.circuit(), None))


def without_ports(row: Figures) -> float:
    if math.isnan(row["ffs"]):
        return math.nan
    family = designs.family(str(row["problem"]).split()[0])
    design = rebuilt(family, values.read_words(row["parameters"]), is_stored=True)
    return row["ffs"] - port_registers(design) if design else math.nan


def cell_checks(name: str, printed: Mapping[str, float], row: Figures) -> list[Check]:
    """A rebuild that is far smaller says as little of the authors' circuit as one far larger."""
    counts = {cell: float(row[cell]) for cell in CELLS} | {"ffs": float(without_ports(row))}
    terms: dict[str, Any] = {"tolerance": OTHER_TOOL, "stand_in": True}
    return [
        Check(f"{name}: {label}", printed[cell], measured=counts[cell], **terms)
        for cell, label in CELLS.items()
        if printed.get(cell, 0) > 0
    ]


def sure_clock(row: Figures) -> float:
    """Fmax, or NaN for a row that has too few seeds for a verdict."""
    return float(row["fmax_mhz"]) if len(str(row["seeds"]).split()) >= SEEDS else math.nan


def printed_cells(table: pd.DataFrame | pd.Series) -> int:
    return int(table.notna().to_numpy().sum())


def counterparts(*tables: pd.DataFrame) -> int:
    """The cells that are filled in both a column "X, published" and the column "X, measured"."""
    pairs = (
        table.reindex(columns=[name, f"{name.removesuffix('published')}measured"])
        for table in tables
        for name in map(str, table)
        if name.endswith(", published")
    )
    return sum(len(pair.dropna()) for pair in pairs)
