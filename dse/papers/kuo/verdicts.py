"""Kuo et al.'s claims on their NewHope system. Those on its NTT are in `kuo_ntt`."""

import math
from typing import Any

import pandas as pd

from dse.papers.claims import Check, Claim
from dse.papers.kuo import explore, tables

#: The paper rounds its totals to two or three digits, and leaves its schedule to be inferred.
_CYCLE_MARGIN = 0.1
#: Yosys's LUT counts differ from Vivado's by up to about this much on the same design.
_LUT_MARGIN = 0.2
_OUR_CIRCUITS = "Measured cells are this project's circuits under Yosys, not the authors' code."


def claims(results: pd.DataFrame) -> list[Claim]:
    return [*_table2(results), *_table3(results), *_headlines(), _size(results)]


def _checks(table: pd.DataFrame, figure: str, unit: str, **options: Any) -> list[Check]:
    pairs = table[[f"{figure}, published", f"{figure}, measured"]]
    return [
        Check(f"{name}: {unit}", printed, None, measured, unit, **options)
        for name, printed, measured in pairs.itertuples()
        if not math.isnan(printed)
    ]


def _table2(results: pd.DataFrame) -> list[Claim]:
    table = tables.table2(results)
    return [
        Claim(
            "Table 2",
            "Keccak, the samplers and the reconciliation take the cycles listed",
            _checks(table.drop(index="TRNG"), "cycles", "cycles"),
            note="It needs a fourteenth block for half of all seeds, and time to read that out.",
        ),
        Claim(
            "Table 2",
            "Those parts and the random source fit in the LUTs listed",
            _checks(table, "luts", "LUTs", relation="at most", tolerance=_LUT_MARGIN),
            untested="Clock rates on a Zynq, and the source's entropy, need the device.",
            note=f"{_OUR_CIRCUITS} This Keccak also buffers and absorbs whole blocks.",
        ),
    ]


def _table3(results: pd.DataFrame) -> list[Claim]:
    table = tables.table3(results)
    parties = table.loc[["offer", "respond"]].set_axis(["Alice", "Bob"])
    printed = tables.table3_published().dropna(subset=["µs, published", "µs, recomputed"])
    times = [
        Check(
            f"{row['scheme']} {row['phase']}".strip(),
            row["µs, published"],
            row["µs, recomputed"],
            unit="µs",
            rounding=0.02,
        )
        for row in printed.fillna({"phase": ""}).reset_index().to_dict("records")
    ]
    return [
        Claim(
            "Table 3",
            "The three phases take 6,900, 10,300 and 2,800 cycles",
            _checks(table, "cycles", "cycles", tolerance=_CYCLE_MARGIN),
            note="The paper's NTT, with one step at a time.",
        ),
        Claim(
            "Table 3",
            "Alice and Bob fit in 18,756 and 20,826 LUTs, with 8 DSPs each",
            _checks(parties, "luts", "LUTs", relation="at most", tolerance=_LUT_MARGIN)
            + _checks(parties, "dsps", "DSPs", tolerance=0),
            untested="Their 133 and 131 MHz are on a Zynq, which this flow cannot route.",
            note=_OUR_CIRCUITS,
        ),
        Claim(
            "Table 3",
            "Each scheme's time is its cycles over its clock",
            times,
            note="NewHope-Simple's two clocks seem to have changed places.",
        ),
    ]


def _headlines() -> list[Claim]:
    area_time, *speeds, c, avx2 = (
        Check(
            str(name),
            printed,
            recomputed,
            unit="×",
            relation="at least" if "area" in str(name) else "about",
        )
        for name, printed, recomputed in tables.headline_ratios().itertuples()
    )
    return [
        Claim(
            "Abstract",
            "Area-time is over 4.8 times better than NewHope-Simple's",
            [area_time],
            note="Recomputed on the slices of both parties; the gain is real, but smaller.",
        ),
        Claim("Section 4", "It is 19.1, 138 and 222 times faster than earlier hardware", speeds),
        Claim(
            "Section 4 (2021)",
            "It is 1.38 times faster than the C reference, and 2.41 times slower than AVX2",
            [c, avx2],
        ),
    ]


def _size(results: pd.DataFrame) -> Claim:
    checks = [
        Check(
            f"compact over large, {cost}",
            1,
            None,
            explore.compact_over_large(results, target),
            "×",
            relation="at least",
            tolerance=0,
        )
        for target, cost in explore.COSTS.items()
    ]
    return Claim(
        "Section 4",
        "A large, fast NewHope beats a compact one in area-time",
        checks,
        note="Alice, under the paper's schedule.",
    )
