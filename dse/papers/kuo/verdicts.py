"""Kuo et al.'s claims on their NewHope system. Those on its NTT are in `kuo_ntt`."""

import math

import pandas as pd

from dse.analysis.selection import of_designs
from dse.papers import kuo_ntt
from dse.papers.cells import cell_checks, counterparts, printed_cells
from dse.papers.claims import Check, Claim, Coverage
from dse.papers.kuo import tables
from dse.results.published import published

#: The paper rounds its totals to two or three digits, and leaves its schedule to be inferred.
_CYCLE_MARGIN = 0.1
_OUR_CIRCUITS = "These are our circuits under Yosys, and say little of the authors' under Vivado."


def claims(results: pd.DataFrame) -> list[Claim]:
    results = of_designs(results, "newhope", "keccak", "sampler", "reconcile", "trng")
    return [*_table2(results), *_table3(results), *_headlines()]


def coverage(results: pd.DataFrame) -> dict[str, Coverage]:
    second = published("kuo_table2").drop(columns=["component", "parent"])
    third = published("kuo_table3").loc[:, "ffs":"time_us"]
    return {
        "2": Coverage(
            "Table 2",
            printed_cells(second),
            counterparts(tables.table2(results), kuo_ntt.table2(results)),
            "Its clocks need Vivado, and the random source cannot be simulated.",
        ),
        "3": Coverage(
            "Table 3",
            printed_cells(third),
            counterparts(tables.table3(results)),
            "Its clocks and times need Vivado, and most rows are other people's circuits.",
        ),
    }


def _cycles(table: pd.DataFrame, tolerance: float, guessed: str = "") -> list[Check]:
    pairs = table[["cycles, published", "cycles, measured"]].itertuples()
    return [
        Check(name, printed, None, seen, "cycles", tolerance=tolerance, stand_in=name == guessed)
        for name, printed, seen in pairs
    ]


def _table2(results: pd.DataFrame) -> list[Claim]:
    table = tables.table2(results)
    printed = table.filter(like="published").rename(columns=lambda name: name.split(",")[0])
    cells = [
        check
        for name, row in tables.parts(results).items()
        for check in cell_checks(name, printed.loc[name].to_dict(), row)
    ]
    return [
        Claim(
            "Table 2",
            "Keccak, the samplers and the reconciliation take the cycles listed.",
            _cycles(table.drop(index="TRNG"), 0.05, guessed="generate a"),
            "To generate a, we always squeeze a fourteenth block, which half of all seeds need.",
        ),
        Claim(
            "Table 2",
            "Those parts and the random source take the cells listed.",
            cells,
            f"{_OUR_CIRCUITS} This Keccak also buffers and absorbs whole blocks.",
        ),
    ]


def _table3(results: pd.DataFrame) -> list[Claim]:
    own = tables.own_rows()
    cells = [
        check
        for role, op in (("alice", "offer"), ("bob", "respond"))
        for check in cell_checks(role.title(), own.loc[op].to_dict(), tables.rebuilt(results, role))
    ]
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
            "The three phases take 6,900, 10,300 and 2,800 cycles.",
            _cycles(tables.table3(results), _CYCLE_MARGIN),
            "The paper's NTT, with one step at a time.",
        ),
        Claim(
            "Table 3",
            "Alice and Bob take 18,756 and 20,826 LUTs, and the other cells listed.",
            cells,
            _OUR_CIRCUITS,
        ),
        Claim(
            "Table 3",
            "Each scheme's time is its cycles over its clock.",
            times,
            "NewHope-Simple's two clocks seem to have changed places.",
        ),
    ]


def _headlines() -> list[Claim]:
    ratios = tables.headline_ratios()
    on_slices, on_luts = ratios["recomputed"].iloc[:2]
    *speeds, c, avx2 = (
        Check(str(name), printed, recomputed, unit="×")
        for name, printed, recomputed in ratios.iloc[2:].itertuples()
    )
    area_time = Check(
        "area-time over NewHope-Simple's, on slices",
        4.8,
        on_slices,
        unit="×",
        relation="at least",
        others={"on Table 3's LUTs": on_luts},
    )
    workload = 6 * 1024 * math.log2(1024) / (4 * 512 * math.log2(512))
    return [
        Claim(
            "Abstract",
            "Area-time is over 4.8 times better than NewHope-Simple's.",
            [area_time],
            "It falls short on the slices that Section 4 quotes, and is reached on LUTs.",
        ),
        Claim("Section 4", "It is 19.1, 138 and 222 times faster than earlier hardware.", speeds),
        Claim(
            "Section 4",
            "NewHope is about 3.3 times the work of Ring-LWE encryption at n = 512.",
            [
                Check(
                    "n·log n of 6 transforms at 1024 over 4 at 512",
                    3.3,
                    workload,
                    unit="×",
                    rounding=0.02,
                )
            ],
        ),
        Claim(
            "Section 4 (2021)",
            "It is 1.38 times faster than the C reference, and 2.41 times slower than AVX2.",
            [c, avx2],
        ),
    ]
