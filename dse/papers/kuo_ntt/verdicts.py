"""The claims that Kuo et al. make for their NTT."""

import math

import pandas as pd

from dse.analysis.selection import figures, of_designs, on_usual_device, select
from dse.papers.cells import CELLS, cell_checks, sure_clock
from dse.papers.claims import TOOL_NOISE, Check, Claim
from dse.papers.kuo_ntt import offset
from dse.papers.kuo_ntt.tables import NTT, table2
from dse.papers.ntt_rows import measured

_Q = 12289


def claims(results: pd.DataFrame) -> list[Claim]:
    results = of_designs(results, "ntt", "butterfly")
    table = table2(results)
    cycles = [
        Check(str(part), printed, None, seen, "cycles")
        for part, printed, seen in table[["cycles, published", "cycles, measured"]].itertuples()
    ]
    printed = {cell: table.at[NTT, f"{cell}, published"] for cell in CELLS}
    share = table.at["Order Reverse", "cycles, published"] / table.at[NTT, "cycles, published"]
    without = measured(results, arch="kuo", reorder=False)["cycles"]
    saving = 1 - without / table.at[NTT, "cycles, measured"]
    return [
        Claim(
            "Table 2, NTT cycles",
            "A transform takes 2,616 cycles: 132 for φ, 1,024 to reorder, 1,330 for butterflies.",
            cycles,
            "The printed parts leave 130 cycles of the total unexplained.",
        ),
        Claim(
            "Table 2, NTT area",
            "The NTT takes 2,832 LUTs, 1,381 flip-flops, 8 DSPs and 10 block RAMs.",
            cell_checks("NTT", printed, measured(results, "xc7", arch="kuo")),
            "This is our rebuild under Yosys, with a pipeline of our choosing.",
        ),
        Claim(
            "Section 3.2, order reverse",
            "Leaving out the order reverse saves around 40% of a transform.",
            [Check("cycles saved", 40, 100 * share, 100 * saving, unit="%", rounding=0.05)],
            "It takes a permuted φ table, and does not apply to a product's inverse.",
        ),
        _against_barrett(results),
        _against_division(results),
        _appendix(),
    ]


def _beyond_noise(what: str, ratio: float) -> Check:
    return Check(what, 1 + TOOL_NOISE, None, ratio, "×", "at least", 0, stand_in=True)


def _against_barrett(results: pd.DataFrame) -> Claim:
    k_red, barrett = (
        sure_clock(measured(results, "ecp5", arch="kuo", reducer=name))
        for name in ("kred", "barrett")
    )
    return Claim(
        "Section 3.2, Barrett",
        "Barrett reduction's wide multiplication limits the clock.",
        [_beyond_noise("Fmax with K-RED over Barrett, on ECP5", k_red / barrett)],
        "Our Barrett reducer is pipelined, and the paper's may not have been.",
    )


def _against_division(results: pd.DataFrame) -> Claim:
    usual = {"dsp_product": True, "dsp_constants": None, "adders_per_stage": 2}
    rows = on_usual_device(
        select(results, design="butterfly", target="ecp5", q=_Q, reducer=None, **usual)
    )
    rows = rows.loc[~rows["dsp_constants"].isin([True])]
    k_red, division = (figures(select(rows, reducer=name)) for name in ("kred", "division"))

    def stages(twiddle: int) -> int:
        return math.ceil(math.log2((_Q - 1) * twiddle / _Q))

    centred = {"with twiddles within ±q/2": stages(_Q // 2)}
    return Claim(
        "Section 3.2, division",
        "K-RED has 4 stages where long division has 13, which reduces the area.",
        [
            Check("stages of division, by the paper's formula", 13, stages(_Q - 1), others=centred),
            *(
                _beyond_noise(f"a butterfly's {name}, division over K-RED", division[c] / k_red[c])
                for name, c in (("stages", "cycles_latency"), ("area", "area"))
            ),
        ],
        "The paper does not give its dividend, and stages depend on the logic put in each.",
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
