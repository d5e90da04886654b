"""Xie et al.'s claims for their binary Ring-LWE array."""

import math

import pandas as pd

from dse.analysis.tables import number
from dse.papers.claims import TOOL_NOISE, Check, Claim
from dse.papers.xie import circuit, tables
from dse.papers.xie.tables import BARE_BASELINE, BASELINE, XIE, value
from hdl.brlwe.ebrahimi import EbrahimiCore
from hdl.brlwe.xie import XieCore

# Every count in Table 5 is linear in n, and a small array is quick to elaborate.
_COUNTED_AT = 32
#: The rows of Table 6 that the shipped sweep measures.
_REBUILT = ((256, XIE), (256, "xie u=2"), (512, XIE), (256, BASELINE), (512, BASELINE))
_INFERRED = "The baseline is rebuilt from Table 5 and the text, and may be leaner than the paper's."


def claims(results: pd.DataFrame) -> list[Claim]:
    return [*_area_delay(results), *_structure(), *_table6(results), _groups(results)]


def _area_delay(results: pd.DataFrame) -> list[Claim]:
    saved = 100 * tables.savings(results)
    found = []
    for n, claimed in tables.CLAIMED_SAVING.items():
        share = saved[f"n = {n}"].to_dict()
        recomputed = share["recomputed", "slices × delay"]
        ways = {
            "area-time saved, ECP5": share["ECP5", "area × time"],
            "estimated slices × delay saved at equal clocks, xc7": share["xc7", "slices × cycles"],
        }
        checks = [
            Check(f"{what}, n = {n}", claimed, recomputed, seen, "%", "at least")
            for what, seen in ways.items()
        ]
        statement = (
            f"At n = {n}, u = 1 has {claimed}% less area-delay than Ebrahimi et al.'s design."
        )
        found.append(Claim("Section 5", statement, checks, note=_INFERRED))
    return found


def _structure() -> list[Claim]:
    same, entries = circuit.table4_agreement()
    counts = circuit.table5(_COUNTED_AT).reset_index().to_dict("records")
    counts.sort(key=lambda row: (row["design"], row["part"]) != (XIE, "register bits"))
    parts = [
        Check(
            f"{row['part']}, {row['design']}, n = {_COUNTED_AT}",
            row["recomputed"],
            measured=row["elaborated"],
        )
        for row in counts
    ]
    return [
        Claim(
            "Table 4",
            "The array with n = 4 and u = 2 passes through these states.",
            [Check("entries in the simulated trace", entries, measured=same, tolerance=0)],
        ),
        Claim(
            "Table 5",
            "The two arrays have these numbers of gates, adders, registers and multiplexers.",
            parts,
            note="The table leaves out the n bits of the sign register.",
        ),
    ]


def _table6(results: pd.DataFrame) -> list[Claim]:
    paper, xc7 = tables.printed().loc["Virtex-7"], tables.measured(results, "xc7")
    area, cycles = [], []
    for n, design in _REBUILT:
        ours, fill = (
            (BARE_BASELINE, EbrahimiCore.FILL) if design == BASELINE else (design, XieCore.FILL)
        )
        what = f"{design}, n = {n}"
        luts, ffs, latency = (value(paper, n, design, c) for c in ("luts", "ffs", "latency_cycles"))
        seen = value(xc7, n, ours, "cycles") - fill
        cycles.append(Check(f"cycles less fill, {what}", latency, measured=seen, tolerance=0))
        if design != BASELINE:
            area += [
                Check(f"LUTs, {what}", luts, None, value(xc7, n, ours, "luts"), relation="at most"),
                Check(f"flip-flops, {what}", ffs, None, value(xc7, n, ours, "ffs")),
            ]
    printed, recomputed = tables.printed(), tables.recomputed()
    derived = [
        Check(f"{label}, {design}, n = {n}, {device}", shown, again)
        for column, label in tables.DERIVED.items()
        for (device, n, design), shown, again in zip(
            printed.index, printed[column], recomputed[column], strict=True
        )
        if design == XIE
    ]
    return [
        Claim(
            "Table 6",
            "The array fits these numbers of LUTs and flip-flops.",
            area,
            note="Measured with Yosys and with port registers, for all but u = 2 at n = 512.",
        ),
        Claim("Table 6", "A product takes n/u cycles, and n + 1 in the baseline.", cycles),
        Claim(
            "Table 6",
            "Delay, ADP, EPC and throughput follow from the slices, the clock and the power.",
            derived,
        ),
        Claim(
            "Table 6",
            "The array draws a quarter of the baseline's power.",
            [Check("power, xie u=1, n = 256", value(paper, 256, XIE, "power_mw"), unit="mW")],
            untested="No open tool estimates 7-series power. The notebook measures standard cells.",
        ),
    ]


def _groups(results: pd.DataFrame) -> Claim:
    n, _ = tables.against_u(results)

    def ratio(rows: pd.DataFrame, n: int, column: str) -> float:
        return value(rows, n, "xie u=2", column) / value(rows, n, XIE, column)

    printed = ratio(tables.printed().loc["Virtex-7"], 256, "delay_ns")
    ecp5 = tables.measured(results, "ecp5")
    seen = ratio(ecp5.assign(delay=(ecp5["cycles"] - XieCore.FILL) / ecp5["fmax_mhz"]), n, "delay")
    is_faster = seen if math.isnan(seen) else seen < 1 - TOOL_NOISE
    return Claim(
        "Section 5",
        "Going from u = 1 to u = 2 cuts the delay significantly.",
        [Check("u = 2 is faster, beyond tool noise", True, measured=is_faster)],
        note=f"Its delay is {printed:.2f} of that of u = 1 as published, and "
        f"{number(round(seen, 2))} on ECP5 at n = {n}, without loading or fill.",
    )
