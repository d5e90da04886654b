"""The claims of Bian's paper, each beside its recomputed and measured figures."""

import math

import pandas as pd

from dse.flows.asic import ENERGY_TIE
from dse.papers.bian import tables
from dse.papers.bian.rows import FRODO_UNITS, UNITS, measured
from dse.papers.claims import Check, Claim
from dse.reference.r_filianore import Q, R
from dse.results.published import published
from dse.results.ranking import is_tie

_OTHER_LIBRARY = "The 65 nm library is not public, so absolute figures cannot be compared."
# Ratios of area, delay and power move with the cell library, so they get the margin of energies.
_ACROSS_LIBRARIES = ENERGY_TIE
_OURS = ["recomputed", "measured"]


def claims(results: pd.DataFrame) -> list[Claim]:
    return [*_parameters(results), *_circuits(results), *_headlines(results)]


def _parameters(results: pd.DataFrame) -> list[Claim]:
    sets, noise, strength = tables.table1(), tables.table2(results), tables.table3()
    key_bits = [
        Check(f"{name} key", 256, sets.at[name, "key bits, recomputed"], unit="bits")
        for name in ("Frodo-Rec", "Frodo-I", "Frodo-II")
    ]
    deviations = [
        Check(f"{name} σ", *sets.loc[name, ["σ, published", "σ, recomputed"]], rounding=0.05)
        for name in ("Frodo-I", "Frodo-II", "NewHope")
    ]
    zeros = [
        # One secret is only some hundreds of samples, so its share of zeros varies this much.
        Check(
            f"work saved by skipping {name}'s zeros",
            share,
            *noise.loc[name, ["zeros, recomputed", "cycles skipped, measured"]] * 100,
            unit="%",
            tolerance=0.15,
        )
        for name, share in (("chi1", 29.5), ("chi2", 38.3))
    ]
    security = [
        Check(
            f"{name} quantum security",
            float(strength.at[name, "bits, published"].lstrip(">")),
            strength.at[name, "quantum bits, recomputed"],
            unit="bits",
            relation="at least",
        )
        for name in ("F-II", "F-I", "NewHope")
    ]
    failure = [
        Check(
            f"{name} failure a key, log₂",
            *strength.loc[name, ["failure, published", "failure, recomputed"]],
            relation="at most",
        )
        for name in ("F-II", "F-I")
    ]
    return [
        Claim(
            "Table 1",
            "Each set gives a 256-bit key, from noise of the stated σ.",
            key_bits + deviations,
        ),
        Claim("Table 2", "Skipping zero secrets saves 29.5% and 38.3% of the work.", zeros),
        Claim(
            "Table 3",
            "The sets have the stated post-quantum security and failure rates.",
            security + failure,
            untested="NewHope's failure rate is not recomputed.",
        ),
    ]


def _circuits(results: pd.DataFrame) -> list[Claim]:
    printed, recomputed = tables.printed(), tables.recomputed()
    found = tables.measurements(results)
    modes = [
        Check(
            "cycles for Alice's NewHope arithmetic (Eq. 3)",
            recomputed.at["R-F", "cycles"],
            measured=found.at["R-F", "cycles"],
        ),
        Check(
            "constant of mode i",
            float(published("bian_table4").at[0, "op1"]),
            R * R % Q,
            rounding=0,
        ),
    ]
    shares = [
        Check(
            f"{unit} {figure}, relative to R-F",
            printed.at[unit, column] / printed.at["R-F", column],
            measured=found.at[unit, column] / found.at["R-F", column],
            tolerance=_ACROSS_LIBRARIES,
        )
        for column, figure in (("area_nand2", "area"), ("delay_ns", "delay"), ("power_uw", "power"))
        for unit in FRODO_UNITS
    ]
    cycles = [
        Check(f"{u} cycles", _printed_cycles(u), recomputed.at[u, "cycles"], found.at[u, "cycles"])
        for u in UNITS
    ]
    traffic = [
        Check(
            f"{u} {what}",
            *(frame.at[u, column] for frame in (printed, recomputed, found)),
            unit="kB",
        )
        for column, what in (("read_kib", "reads"), ("write_kib", "writes"))
        for u in UNITS
    ]
    energies = [
        Check(
            f"{u} energy",
            printed.at[u, "energy_g1_nj"],
            recomputed.at[u, "energy_g1_nj"],
            unit="nJ",
        )
        for u in UNITS
    ]
    return [
        Claim(
            "Table 4", "One unit with three modes does all of Alice's NewHope arithmetic.", modes
        ),
        Claim(
            "Table 5",
            "The units have these areas, delays and powers, relative to R-Filianore.",
            shares,
            untested=_OTHER_LIBRARY,
        ),
        Claim(
            "Table 6",
            "Alice's share of an exchange takes these cycles, traffic and energy.",
            cycles + traffic + energies,
            note="The published cycles are the printed latency over the printed delay.",
        ),
    ]


def _headlines(results: pd.DataFrame) -> list[Claim]:
    ratios, printed = tables.ratios(results), tables.printed()

    def ratio(name: str, stated: float) -> Check:
        """A headline is a round number, so its recomputed value gets the measured one's margin."""
        values = ratios.loc[name, _OURS]
        margin = _ACROSS_LIBRARIES
        return Check(name, stated, *values, unit="×", tolerance=margin, rounding=margin)

    def same_order(quotient: float) -> float:
        return quotient if math.isnan(quotient) else bool(quotient < 10)

    match = "energy, F-II skipping / R-F"
    by_equations, by_measurement = map(same_order, ratios.loc[match, _OURS])
    rival_ms = published("bian_table6").set_index("design").at["[8]", "latency_g1_ms"]
    return [
        Claim(
            "Abstract",
            "Alice's energy with LWE can be of the same order as with Ring-LWE.",
            [Check("F-II skipping is within 10× of R-F", True, by_equations, by_measurement)],
            note="Memories are left out, as in the paper.",
        ),
        Claim(
            "Section 1",
            "Frodo-II takes no more energy than R-Filianore.",
            [Check(match, *ratios.loc[match], unit="×", relation="at most", tolerance=ENERGY_TIE)],
            note="The ratio depends on R-Filianore's pipeline depth, which the paper omits.",
        ),
        Claim(
            "Section 5",
            "Filianore is 8 to 12 times smaller than R-Filianore.",
            [ratio("area, R-F / F-I", 8), ratio("area, R-F / F-II", 12)],
        ),
        Claim(
            "Section 1",
            "Frodo-I cuts Alice's energy 6 times, and Frodo-II 18 times.",
            [ratio("energy, F-Rec / F-I", 6), ratio("energy, F-Rec / F-II skipping", 18)],
            note="The 18 needs zero-skipping, which makes time depend on the secret.",
        ),
        Claim(
            "Section 1",
            "Throughput is nearly 40 times that of the best earlier FPGA design.",
            [
                Check(
                    f"latency, earlier design / {name}",
                    40,
                    rival_ms / printed.at["F-II", column],
                    unit="×",
                    relation="at least",
                    rounding=0.1,
                )
                for name, column in (
                    ("F-II", "latency_g1_ms"),
                    ("F-II skipping", "latency_gmax_ms"),
                )
            ],
            untested="It compares a 65 nm circuit with an FPGA, and neither is available here.",
        ),
    ]


def _printed_cycles(unit: str) -> int:
    row = tables.printed().loc[unit]
    return math.floor(row["latency_g1_ms"] * 1e6 / row["delay_ns"])


def answer(results: pd.DataFrame) -> str:
    """Whether LWE matches Ring-LWE in energy, with the figures behind that, in Markdown."""
    ratios = tables.ratios(results).loc[:, "measured"].to_dict()
    reads = tables.measurements(results)["read_kib"]
    if any(map(math.isnan, ratios.values())):
        return "These results lack `asic` rows for the paper's four units: run `dse sweep bian`."
    skipping = ratios["energy, F-II skipping / R-F"]
    verdict = "Yes, it takes less" if skipping < 1 else "Not on this flow"
    if is_tie(skipping, 1, ENERGY_TIE):
        verdict = "Yes, they tie"
    unpipelined = measured(results, "R-F", pipelined=False)["energy_nj"]
    other = measured(results, "F-II", skip_zeros=True)["energy_nj"] / unpipelined
    caveat = (
        f" Against an R-Filianore with no pipeline, which glitches more, the first ratio is "
        f"{other:.2f}: where the registers sit matters more than the paper's margin."
    )
    return (
        f"**{verdict}.** Frodo-II takes {skipping:.2f} times R-Filianore's energy when it skips "
        f"zeros, and {ratios['energy, F-II / R-F']:.2f} times when it runs in constant time. That "
        f"leaves out memory, of which it reads {reads['F-II'] / reads['R-F']:.0f} times as much."
        f"{'' if math.isnan(other) else caveat}\n\n"
        f"Filianore is {ratios['area, R-F / F-I']:.1f} to {ratios['area, R-F / F-II']:.1f} times "
        "smaller than R-Filianore (published: 8 to 12). Against Frodo-Rec, Alice's energy falls "
        f"{ratios['energy, F-Rec / F-I']:.1f} times with Frodo-I and "
        f"{ratios['energy, F-Rec / F-II skipping']:.1f} times with Frodo-II and skipping "
        f"(published: 6 and 18).{_against_plain(results)}"
    )


def _against_plain(results: pd.DataFrame) -> str:
    ours, plain = (measured(results, "F-II", multiplier=kind) for kind in ("filianore", "plain"))
    area, energy = (ours[column] / plain[column] for column in ("nand2", "energy_nj"))
    if math.isnan(area * energy):
        return ""
    tie = ", which is a tie" if is_tie(energy, 1, ENERGY_TIE) else ""
    return (
        f" Frodo-II's unit has {area:.0%} of the area that it would have with a plain multiplier, "
        f"and {energy:.0%} of the energy{tie}."
    )
