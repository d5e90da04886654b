"""The NTT rows of Kuo et al.'s Table 2, beside recomputed and measured figures."""

import pandas as pd

from dse.papers.ntt_rows import measured
from dse.results.published import published

NTT = "pipelined NTT"
#: The rows of Table 2, and the figure that measures each.
_CYCLES = {
    NTT: "cycles",
    "multiply phi^i": "cycles_twist",
    "Order Reverse": "cycles_reorder",
    "Butterfly Units": "cycles_butterflies",
}
_CELLS = {"luts": "luts", "ffs": "slice_registers", "dsps": "dsps", "brams": "brams"}


def table2(results: pd.DataFrame) -> pd.DataFrame:
    """Table 2's NTT rows. Cells are measured on xc7, and the recomputed total is the parts' sum."""
    printed = published("kuo_table2").set_index("component").loc[list(_CYCLES)]
    cycles, cells = measured(results, arch="kuo"), measured(results, "xc7", arch="kuo")
    columns = {
        "cycles, published": printed["clock_cycles"],
        "cycles, recomputed": pd.Series({NTT: printed["clock_cycles"].drop(NTT).sum()}),
        "cycles, measured": pd.Series({row: cycles[figure] for row, figure in _CYCLES.items()}),
    }
    for figure, heading in _CELLS.items():
        columns[f"{figure}, published"] = printed[heading]
        columns[f"{figure}, measured"] = pd.Series({NTT: cells[figure]})
    return pd.DataFrame(columns, index=printed.index, dtype=float)


def scaling(results: pd.DataFrame) -> pd.DataFrame:
    """Kuo's architecture on ECP5, at each count of butterflies that the results have."""
    figures = ["cycles", "cycles_reorder", "luts", "dsps", "brams", "fmax_mhz", "time_us", "atp"]
    rows = {n: measured(results, "ecp5", arch="kuo", butterflies=n) for n in (1, 2, 4, 8, 16, 32)}
    table = pd.DataFrame({name: {n: row[name] for n, row in rows.items()} for name in figures})
    return table.dropna(how="all").rename_axis("butterflies")
