"""The claims that Kuo et al. make for their NTT."""

import pandas as pd

from dse.papers.claims import Check, Claim
from dse.papers.kuo_ntt import offset
from dse.papers.kuo_ntt.tables import NTT, table2
from dse.papers.ntt_rows import OTHER_TOOL, known, measured


def claims(results: pd.DataFrame) -> list[Claim]:
    table = table2(results)
    total, *parts = map(str, table.index)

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
        note="Barrett's also reduces fully. Pipelined, they reach {:.0f} and {:.0f} MHz.".format(
            *clocks
        )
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
