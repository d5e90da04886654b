"""Xie et al.'s claims for their binary Ring-LWE array."""

import pandas as pd

from dse.analysis.selection import figures, of_designs
from dse.papers.cells import cell_checks, printed_cells
from dse.papers.claims import OTHER_TOOL, TOOL_NOISE, Check, Claim, Coverage
from dse.papers.xie import circuit, tables
from dse.papers.xie.tables import BARE_BASELINE, BASELINE, XIE, value
from dse.results.published import published
from hdl.brlwe.ebrahimi import EbrahimiCore
from hdl.brlwe.xie import XieCore

# Every count in Table 5 is linear in n, and a small array is quick to elaborate.
_COUNTED_AT = 32
#: The rows of Table 6 that can be rebuilt.
_REBUILT = [(n, design) for design in (XIE, "xie u=2", BASELINE) for n in (256, 512)]
_GUESSED = "The baseline is our guess from Table 5, and has far fewer LUTs than the paper's."


def claims(results: pd.DataFrame) -> list[Claim]:
    results = of_designs(results, "brlwe")
    return [*_area_delay(results), *_structure(), *_table6(results), _groups(results)]


def coverage(results: pd.DataFrame) -> dict[str, Coverage]:
    xc7 = tables.measured(results, "xc7").reindex([(n, _bare(name)) for n, name in _REBUILT])
    return {
        "5": Coverage(
            "Table 5",
            printed_cells(
                published("xie_table5").loc[:, "and_gates":].drop(columns="critical_path_relation")
            ),
            len(circuit.table5(_COUNTED_AT)),
            "Its 2-bit multiplexers and critical paths are not counted; Table 6 tests its cycles.",
        ),
        "6": Coverage(
            "Table 6",
            printed_cells(published("xie_table6").loc[:, "luts":]),
            printed_cells(xc7[["luts", "ffs", "cycles"]]),
            "Slices, clocks, power and what follows from them need Vivado. Encryption and the "
            "Kintex-7 repeat these circuits, and two rows are other people's.",
        ),
    }


def _bare(design: str) -> str:
    """The paper counts its baseline's area without the shift registers."""
    return BARE_BASELINE if design == BASELINE else design


def _area_delay(results: pd.DataFrame) -> list[Claim]:
    saved = 100 * tables.savings(results)
    found = []
    for n, claimed in tables.CLAIMED_SAVING.items():
        share = saved[f"n = {n}"].to_dict()
        others = {"estimated slices × cycles on xc7": share["xc7", "slices × cycles"]}
        if n == tables.IN_STANDARD_CELLS:
            others["area × time in standard cells"] = share["asic", "area × time"]
        recomputed, seen = share["recomputed", "slices × delay"], share["ECP5", "area × time"]
        what = f"area-time saved on ECP5, n = {n}"
        check = Check(
            what, claimed, recomputed, seen, "%", "at least", stand_in=True, others=others
        )
        statement = f"At n = {n}, u = 1 has {claimed}% less area-delay than Ebrahimi et al.'s."
        found.append(Claim("Section 5", statement, [check], _GUESSED))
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
        what, row = f"{design}, n = {n}", figures(xc7.reindex([(n, _bare(design))]))
        seen = row["cycles"] - (EbrahimiCore if design == BASELINE else XieCore).FILL
        latency = value(paper, n, design, "latency_cycles")
        cycles.append(Check(f"{what}: cycles less fill", latency, measured=seen, tolerance=0))
        area += cell_checks(what, {c: value(paper, n, design, c) for c in ("luts", "ffs")}, row)
    asic = tables.measured(results, "asic")

    def share(rows: pd.DataFrame, column: str) -> float:
        return value(rows, 256, XIE, column) / value(rows, 256, BASELINE, column)

    power = Check(
        "power over the baseline's, n = 256, in standard cells",
        share(paper, "power_mw"),
        measured=share(asic, "power_mw"),
        unit="×",
        tolerance=OTHER_TOOL,
        stand_in=True,
        others={"at equal clocks": share(asic, "power_mw") / share(asic, "fmax_mhz")},
    )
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
            "The array and its baseline take the LUTs and flip-flops listed.",
            area,
            "These are our circuits under Yosys. The notebook has them at q = 128 too.",
        ),
        Claim("Table 6", "A product takes n/u cycles, and n + 1 in the baseline.", cycles),
        Claim(
            "Table 6",
            "Delay, ADP, EPC and throughput follow from the slices, the clock and the power.",
            derived,
        ),
        Claim("Table 6", "The array draws 233 mW, and the baseline 921 mW.", [power], _GUESSED),
    ]


def _groups(results: pd.DataFrame) -> Claim:
    def ratio(rows: pd.DataFrame, column: str) -> float:
        return value(rows, 256, "xie u=2", column) / value(rows, 256, XIE, column)

    printed = ratio(tables.printed().loc["Virtex-7"], "delay_ns")
    ecp5 = tables.measured(results, "ecp5")
    seen = ratio(ecp5.assign(delay=(ecp5["cycles"] - XieCore.FILL) / ecp5["sure_mhz"]), "delay")
    what = "delay of u = 2 over u = 1, n = 256, on ECP5"
    return Claim(
        "Section 5",
        "Going from u = 1 to u = 2 cuts the delay significantly.",
        [Check(what, 1 - TOOL_NOISE, printed, seen, "×", "at most", 0, stand_in=True)],
        "Loading is left out, as in the paper.",
    )
