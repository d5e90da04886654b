"""The claims of Nguyen, Dang and Gaj's paper on an NTT from high-level synthesis (2019)."""

from dataclasses import replace

import pandas as pd

from dse.analysis.selection import of_designs
from dse.papers.cells import cell_checks, counterparts, printed_cells, sure_clock, without_ports
from dse.papers.claims import OTHER_TOOL, TOOL_NOISE, Check, Claim, Coverage
from dse.papers.kuo_ntt.tables import NTT
from dse.papers.kuo_ntt.tables import table2 as kuo_table2
from dse.papers.nguyen import tables
from dse.papers.ntt_rows import measured
from dse.results.published import published

#: How we read "very similar" and "significantly smaller".
_SIMILAR = 0.15
_REBUILT = "Both designs are our rebuilds, pipelined alike; their clocks are ECP5's."


def claims(results: pd.DataFrame) -> list[Claim]:
    results = of_designs(results, "ntt")
    return [_table1(), *_table2(results), *_formulas(results), *_table3(results), _hls()]


def coverage(results: pd.DataFrame) -> dict[str, Coverage]:
    second = published("nguyen_table2").query("implementation != 'hls_over_rtl'")
    third = published("nguyen_table3").query("design != 'hls_over_rtl'")
    why = "The HLS rows and the slices need Vivado. Clocks and times are measured on ECP5."
    return {
        "I": Coverage(
            "Table I",
            printed_cells(published("nguyen_table1").loc[:, "kred_adders":]),
            0,
            "Its counts of adders follow from q, so they are recomputed.",
        ),
        "II": Coverage(
            "Table II",
            printed_cells(second.loc[:, "dsps":]),
            counterparts(tables.table2_time(results), tables.table2_area(results)),
            why,
        ),
        "III": Coverage(
            "Table III",
            printed_cells(third.loc[:, "dsps":]),
            counterparts(tables.table3_time(results), tables.table3_area(results)),
            why,
        ),
    }


def _table1() -> Claim:
    checks = [
        Check(
            f"{name}: {function} adders",
            row[f"{function} adders, published"],
            row[f"{function} adders, recomputed"],
            relation="at most",
        )
        for function in ("K-RED-2x", "K-RED")
        for name, row in tables.table1().to_dict("index").items()
    ]
    return Claim("Table I", "K-RED needs two adders and K-RED-2x five, for all three sets.", checks)


def _table2(results: pd.DataFrame) -> list[Claim]:
    time, printed = tables.table2_time(results).to_dict("index"), tables.printed_table2("rtl")
    cycles = [
        Check(f"{name}: cycles", row["cycles, published"], None, row["cycles, measured"])
        for name, row in time.items()
    ]
    latencies = [
        Check(f"{name}: latency", row["µs, published"], row["µs, recomputed"], unit="µs")
        for name, row in time.items()
    ]
    cells = []
    for name, ring in tables.SETS.items():
        row = measured(results, "xc7", arch="nguyen", ring=ring)
        split = {"split for UltraScale+, by arithmetic": tables.ultrascale_dsps(ring)}
        cells += [
            replace(check, others=split) if check.what.endswith("DSPs") else check
            for check in cell_checks(name, printed.loc[name].to_dict(), row)
        ]
    return [
        Claim(
            "Table II, time",
            "A transform takes 1,324 cycles for NewHope, 1,363 for qTESLA and 294 for Dilithium.",
            cycles + latencies,
            "The UltraScale+ clock rates need Vivado.",
        ),
        Claim(
            "Table II, area",
            "The RTL designs take the cells listed.",
            cells,
            "Our rebuilds split wide products into 18-bit limbs, which takes twice the DSPs, and "
            "also hold a second operand.",
        ),
    ]


def _formulas(results: pd.DataFrame) -> list[Claim]:
    own, similar, smaller = [], [], []
    for name, row in tables.product_cycles(results).to_dict("index").items():
        formula, fifth = row["cycles, published"], row["reference 5"]
        steps, seen = row["five steps, recomputed"], row["cycles, measured"]
        own.append(Check(f"{name}: five steps", formula, steps, seen, "cycles"))
        ratio = formula / row["reference 6"]
        similar.append(Check(f"{name}: over reference 6", 1, ratio, unit="×", rounding=_SIMILAR))
        alike = {"with no operand precomputed": row["with a second transform, recomputed"] / fifth}
        what = f"{name}: over reference 5"
        smaller.append(
            Check(what, 1 - _SIMILAR, formula / fifth, None, "×", "at most", others=alike)
        )
    return [
        Claim(
            "Abstract",
            "A product with a transformed operand takes about (N·log N + 3N)/4 cycles.",
            own,
            "The formula leaves out the pipeline's depth, which is ours, and tells at N = 256.",
        ),
        Claim(
            "Latency formulas",
            "Its latency is very similar to reference 6's, and significantly below reference 5's.",
            similar + smaller,
            f"We read those words as within {_SIMILAR:.0%}, and beyond it.",
        ),
    ]


def _table3(results: pd.DataFrame) -> list[Claim]:
    kuo, own = (tables.printed_table3().loc[name] for name in ("kuo", "rtl"))
    cycles = [measured(results, None, **p)["cycles"] for p in tables.RIVALS.values()]
    clocks = [sure_clock(measured(results, "ecp5", **p)) for p in tables.RIVALS.values()]
    rows = [measured(results, "xc7", **p) for p in tables.RIVALS.values()]
    #: Kuo's cost over Nguyen's: as published, and as measured.
    gains = {
        "latency": (
            kuo["latency_us"] / own["latency_us"],
            cycles[0] / cycles[1] * clocks[1] / clocks[0],
        ),
        "cycles": (kuo["cycles"] / own["cycles"], cycles[0] / cycles[1]),
        "clock period": (own["fmax_mhz"] / kuo["fmax_mhz"], clocks[1] / clocks[0]),
        "LUTs": (kuo["luts"] / own["luts"], rows[0]["luts"] / rows[1]["luts"]),
        "flip-flops": (kuo["ffs"] / own["ffs"], without_ports(rows[0]) / without_ports(rows[1])),
        "DSPs": (kuo["dsps"] / own["dsps"], rows[0]["dsps"] / rows[1]["dsps"]),
    }
    figures = [Check("with reordering", own["cycles"], None, cycles[1], "cycles")] + [
        Check(
            f"Kuo's {name} over Nguyen's",
            printed,
            None,
            seen,
            "×",
            "about",
            OTHER_TOOL,
            stand_in=True,
        )
        for name, (printed, seen) in gains.items()
        if name in ("latency", "LUTs", "DSPs")
    ]
    outcomes = [
        Check(
            f"Kuo's {name} over Nguyen's",
            1 + TOOL_NOISE,
            printed,
            seen,
            "×",
            "at least",
            0,
            stand_in=name != "cycles",
        )
        for name, (printed, seen) in gains.items()
    ]
    parts = kuo_table2(results)["cycles, published"].to_dict()
    without = Check(
        "Kuo without the order reverse",
        kuo["cycles"],
        parts[NTT] - parts["Order Reverse"],
        measured(results, arch="kuo", reorder=False)["cycles"],
        unit="cycles",
    )
    return [
        Claim(
            "Table III",
            "With reordering it takes 2,032 cycles, 10.8 µs and 898 LUTs; Kuo's, 17.44 and 2,832.",
            figures,
            _REBUILT,
        ),
        Claim(
            "Section V, comparison",
            "The RTL design beats Kuo's in every metric.",
            outcomes,
            f"{_REBUILT} Both reach its multipliers' limit, which says nothing of Vivado's clocks.",
        ),
        Claim(
            "Section V, on Kuo",
            "Kuo's 2,616 cycles leave out the order reverse.",
            [without],
            "Kuo's Table 2 lists its 1,024 cycles among the parts of that total.",
        ),
    ]


def _hls() -> Claim:
    ratios = tables.hls_ratios().loc[list(tables.SETS)]
    cells = ratios.drop("qTESLA").loc[:, ["luts", "ffs", "slices"]].to_numpy().max()
    return Claim(
        "Section V, HLS",
        "In Table II, HLS costs at most 5% in latency and, but for qTESLA, 14% in resources.",
        [
            Check("latency, HLS over RTL", 1.05, ratios["latency_us"].max(), None, "×", "at most"),
            Check("resources, HLS over RTL", 1.14, cells, None, "×", "at most"),
        ],
        "The HLS designs need Vivado, so only the paper's arithmetic is checked.",
    )
