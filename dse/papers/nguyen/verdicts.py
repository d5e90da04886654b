"""The claims of Nguyen, Dang and Gaj's paper on an NTT from high-level synthesis (2019)."""

import math

import pandas as pd

from dse.papers.claims import Check, Claim
from dse.papers.kuo_ntt import offset
from dse.papers.kuo_ntt.tables import NTT
from dse.papers.kuo_ntt.tables import table2 as kuo_table2
from dse.papers.nguyen import tables
from dse.papers.ntt_rows import OTHER_TOOL, known, measured
from dse.results.area import with_metrics
from dse.results.ranking import is_tie
from hdl.rings import RINGS


def claims(results: pd.DataFrame) -> list[Claim]:
    return [_table1(), *_table2(results), _formula(results), *_table3(results), _hls()]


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
    time, area = tables.table2_time(results), tables.table2_area(results)
    cycles = [
        Check(f"{name}: cycles", row["cycles, published"], None, row["cycles, measured"])
        for name, row in time.to_dict("index").items()
    ]
    latencies = [
        Check(f"{name}: latency", row["µs, published"], row["µs, recomputed"], unit="µs")
        for name, row in time.to_dict("index").items()
    ]
    cells = []
    for name, ring in tables.SETS.items():
        row = area.loc[name]
        luts, brams = (
            (row[f"{c}, published"], None, row[f"{c}, measured"]) for c in ("luts", "brams")
        )
        cells += [
            Check(f"{name}: LUTs", *luts, relation="at most", tolerance=OTHER_TOOL),
            Check(f"{name}: 18-kbit block RAMs", *brams, relation="at most"),
            Check(f"{name}: DSPs", row["dsps, published"], tables.ultrascale_dsps(ring)),
        ]
    return [
        Claim(
            "Table II, time",
            "A transform takes 1,324 cycles for NewHope, 1,363 for qTESLA and 294 for Dilithium.",
            cycles + latencies,
            untested="The UltraScale+ clock rates need Vivado.",
        ),
        Claim(
            "Table II, area",
            "The RTL designs fit in the stated LUTs, block RAMs and DSPs.",
            cells,
            untested="Flip-flops follow from the clock aimed at, and slices need Vivado.",
            note="DSPs are recomputed for UltraScale+; the rebuilt cores split wide products into "
            "18-bit limbs, which takes twice as many. They also hold a second operand.",
        ),
    ]


def _formula(results: pd.DataFrame) -> Claim:
    checks = []
    for name, ring in tables.SETS.items():
        n, layers = RINGS[ring].n, RINGS[ring].log_n
        row = measured(results, arch="nguyen", ring=ring)
        # The pointwise product is one more pass in MUL mode, as long as the ψ pass.
        passes = row["cycles"] + row["cycles_twist"] + row["cycles_inverse"]
        steps = 3 * (n // 4) + 2 * (n // 4) * (layers // 2)
        checks.append(
            Check(f"{name}: five steps", (n * layers + 3 * n) // 4, steps, passes, "cycles")
        )
    return Claim(
        "Abstract",
        "A product with a transformed operand takes about (N·log N + 3N)/4 cycles.",
        checks,
        note="The formula leaves out the pipeline's depth, which tells at N = 256.",
    )


def _table3(results: pd.DataFrame) -> list[Claim]:
    both = tables.table3_time(results).join(tables.table3_area(results))
    kuo, own = both.loc["Kuo"], both.loc["Nguyen"]
    gain = kuo / own
    figures = [
        Check(
            "Kuo's latency over Nguyen's",
            *(gain[f"µs, {kind}"] for kind in ("published", "recomputed", "measured")),
            unit="×",
        ),
        Check("with reordering", own["cycles, published"], None, own["cycles, measured"], "cycles"),
        Check(
            "Kuo's LUTs over Nguyen's", gain["luts, published"], None, gain["luts, measured"], "×"
        ),
        Check(
            "Kuo's DSPs over Nguyen's", gain["dsps, published"], None, gain["dsps, measured"], "×"
        ),
    ]
    metrics = {"latency": "µs", "cycles": "cycles", "LUTs": "luts", "FFs": "ffs", "DSPs": "dsps"}
    outcomes = [
        Check(f"{name}, against Kuo", "better", None, _outcome(gain[f"{column}, measured"]))
        for name, column in metrics.items()
    ]
    outcomes.append(
        Check("clock, against Kuo", "better", None, _outcome(1 / gain["MHz, measured"]))
    )
    parts = kuo_table2(results)["cycles, published"].to_dict()
    without = Check(
        "Kuo without the order reverse",
        kuo["cycles, published"],
        parts[NTT] - parts["Order Reverse"],
        measured(results, arch="kuo", reorder=False)["cycles"],
        unit="cycles",
    )
    return [
        Claim(
            "Table III",
            "With reordering it takes 2,032 cycles, and is 1.6× faster and 3× smaller than Kuo's.",
            figures,
            note="Both designs are rebuilt here, so the ratios compare architectures.",
        ),
        Claim(
            "Section V, comparison",
            "The RTL design beats Kuo's in every metric.",
            outcomes,
            note="Both rebuilds spend flip-flops to save LUTs, and are pipelined alike.",
        ),
        Claim("Section V, on Kuo", "Kuo's 2,616 cycles leave out the order reverse.", [without]),
    ]


def _outcome(gain: float) -> str | float:
    if not known(gain):
        return math.nan
    return "a tie" if is_tie(gain, 1) else "better" if gain > 1 else "worse"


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
        untested="The HLS designs need Vivado, so only the paper's arithmetic is checked.",
    )


def answer(results: pd.DataFrame) -> str:
    """The notebook's conclusion, in Markdown."""
    span = offset.output_range(offset.WORD_PRODUCT_BITS)
    proof = (
        f"Kuo's offset is sound: every butterfly output lies from {span.low:,} to {span.high:,}."
    )
    points = [_on_cycles(results), _on_table3(results), _on_own_core(results), proof]
    return "\n".join(f"- {point}" for point in points)


def _on_cycles(results: pd.DataFrame) -> str:
    parts = [kuo_table2(results), tables.table2_time(results), tables.table3_time(results)]
    counts = pd.concat([parts[0], parts[1], parts[2].drop("Kuo")])
    gaps = (counts["cycles, measured"] / counts["cycles, published"] - 1).abs().dropna()
    if gaps.empty:
        return "These results lack the papers' cores; `dse sweep ntt-papers` measures them."
    return (
        f"The rebuilt circuits come within {gaps.max():.1%} of each of the {len(gaps)} published "
        "cycle counts that these results cover."
    )


def _on_table3(results: pd.DataFrame) -> str:
    both = tables.table3_time(results).join(tables.table3_area(results))
    gain = both.loc["Kuo"] / both.loc["Nguyen"]
    if not known(gain["µs, measured"], gain["luts, measured"]):
        return "These results lack the rows that repeat Table III on one flow."
    return (
        f"On one flow, Kuo's design takes {gain['µs, measured']:.2f}× the time of Nguyen's with "
        f"reordering, {gain['luts, measured']:.2f}× its LUTs and {gain['dsps, measured']:.0f}× its "
        f"DSPs. Table III has {gain['µs, published']:.2f}×, {gain['luts, published']:.2f}× and "
        f"{gain['dsps, published']:.0f}×."
    )


def _on_own_core(results: pd.DataFrame) -> str:
    ratios = []
    for convention in ("occupied", "default"):
        cores = tables.on_one_flow(with_metrics(results, convention))
        leads = []
        for ring, rows in cores.groupby("ring", sort=False):
            figures = dict(zip(rows["core"], rows["atp"], strict=True))
            own = figures.pop(tables.OWN_CORE, None)
            if own and figures:
                best = min(figures, key=lambda core: figures[core])
                ratio = figures[best] / own
                tie = ", a tie" if is_tie(ratio, 1) else ""
                leads.append(f"{ratio:.2f}× for `{ring}` ({best}{tie})")
        ratios += [f"by the `{convention}` area, {', '.join(leads)}"] if leads else []
    if not ratios:
        return "These results lack the rows that set this project's core beside the papers'."
    return (
        "The better of the papers' designs has this area-time against this project's default core: "
        f"{'; '.join(ratios)}."
    )
