"""The claims that Kuo et al. make for their NTT. Those on the key exchange are in `kuo`."""

import pandas as pd

from dse.papers import kuo_offset as offset
from dse.papers.claims import Check, Claim
from dse.papers.kuo_ntt_errata import errata
from dse.papers.ntt_rows import OTHER_TOOL, known, measured
from dse.papers.sources import published

__all__ = ["claims", "errata", "scaling", "table2"]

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


def claims(results: pd.DataFrame) -> list[Claim]:
    table = table2(results)
    total, *parts = _CYCLES

    def both(row: str, figure: str) -> tuple[float, None, float]:
        return table.at[row, f"{figure}, published"], None, table.at[row, f"{figure}, measured"]

    sums = (table.at[total, f"cycles, {k}"] for k in ("published", "recomputed", "measured"))
    cycles = [
        Check("one transform", *sums, unit="cycles"),
        *(Check(part, *both(part, "cycles"), unit="cycles") for part in parts),
    ]
    cells = [
        Check("LUTs", *both(NTT, "luts"), relation="at most", tolerance=OTHER_TOOL),
        Check("DSPs", *both(NTT, "dsps"), relation="at most"),
        Check("18-kbit block RAMs", *both(NTT, "brams"), relation="at most"),
    ]
    share = table.at["Order Reverse", "cycles, published"] / table.at[NTT, "cycles, published"]
    without = measured(results, arch="kuo", reorder=False)["cycles"]
    saving = 1 - without / table.at[NTT, "cycles, measured"]
    return [
        Claim(
            "Table 2, NTT cycles",
            "A transform takes 2,616 cycles: 132 for φ, 1,024 to reorder, 1,330 for butterflies.",
            cycles,
            note="The printed parts add up to less than the printed total.",
        ),
        Claim(
            "Table 2, NTT area",
            "The NTT fits in 2,832 LUTs, 8 DSPs and 10 block RAMs.",
            cells,
            untested="Its 150 MHz needs Vivado, and its flip-flops follow from that clock.",
        ),
        Claim(
            "Section 3.2, order reverse",
            "Leaving out the order reverse saves around 40% of a transform.",
            [Check("cycles saved", 40, 100 * share, 100 * saving, unit="%", rounding=0.05)],
            note="It takes a permuted φ table, and does not apply to a product's inverse.",
        ),
        _against_barrett(results),
        _appendix(),
    ]


def _against_barrett(results: pd.DataFrame) -> Claim:
    k_red, barrett = (
        measured(results, "ecp5", arch="kuo", reducer=reducer) for reducer in ("kred", "barrett")
    )
    ratio = k_red["area"] / barrett["area"]
    clocks = k_red["fmax_mhz"], barrett["fmax_mhz"]
    return Claim(
        "Section 3.2, reduction",
        "K-RED suits this NTT better than Barrett reduction.",
        [
            Check(f"{name} with K-RED, over Barrett", 1, None, value, "×", "at most")
            for name, value in (("area-time", k_red["atp"] / barrett["atp"]), ("area", ratio))
        ],
        note="Both are pipelined here, and reach {:.0f} and {:.0f} MHz on ECP5.".format(*clocks)
        if known(*clocks)
        else "",
    )


def _appendix() -> Claim:
    span = offset.output_range(offset.TWIDDLE_PRODUCT_BITS)
    return Claim(
        "Appendix A",
        "The offset that bit 11 chooses keeps every butterfly output in 16 unsigned bits.",
        [
            Check("greatest output", offset.WORDS.high, span.high, relation="at most", rounding=0),
            Check("least output", offset.WORDS.low, span.low, relation="at least", rounding=0),
        ],
    )
