"""Bian's Tables 1 to 6: as printed, recomputed from the paper's inputs, and measured."""

import math
from collections.abc import Mapping
from functools import cache

import pandas as pd

from dse.analysis.failure import exact_failure, gaussian_failure, threshold_failure
from dse.analysis.security import core_svp
from dse.papers.bian.rows import FRODO_UNITS, UNITS, counted, measured
from dse.reference.frodo import SETS, ParameterSet
from dse.reference.noise import DISTRIBUTIONS
from dse.reference.r_filianore import Q, R
from dse.results.published import published

NEWHOPE_N = 1024


def alice_products(scheme: ParameterSet) -> int:
    """Eq. 2 without g and the clock: Alice's cycles on one lane."""
    return scheme.n**2 * scheme.nbar + scheme.n + scheme.n * scheme.mbar * scheme.nbar


@cache
def printed() -> pd.DataFrame:
    """Tables 5 and 6 side by side, by unit."""
    circuits, exchanges = published("bian_table5"), published("bian_table6").set_index("design")
    return circuits.drop(columns="design").set_axis(UNITS).join(exchanges)


@cache
def recomputed() -> pd.DataFrame:
    """Table 6 from Eqs. 2 and 3 and Table 5, with one lane for each of Alice's vectors."""
    rows = {}
    for unit, name in FRODO_UNITS.items():
        scheme = SETS[name]
        cycles, bits = alice_products(scheme) / scheme.nbar, math.log2(scheme.q)
        written = (scheme.n + scheme.mbar) * scheme.nbar * bits
        g = DISTRIBUTIONS[scheme.distribution].nonzero if scheme.nbar == 1 else math.nan
        rows[unit] = cycles, g, cycles * (bits + 4 * scheme.nbar), written
    n, butterflies = NEWHOPE_N, 3 * NEWHOPE_N // 2 * int(math.log2(NEWHOPE_N))
    # Two conversions read one word an operation, the products three and two.
    words = 3 * butterflies + (2 + 3 + 2) * n, 2 * butterflies + 4 * n
    rows["R-F"] = butterflies + 4 * n, math.nan, 14 * words[0], 14 * words[1]
    cycles, g, read, written = (
        pd.Series(column, UNITS) for column in zip(*rows.values(), strict=True)
    )
    latency_ms = cycles * printed()["delay_ns"] / 1e6
    energy_nj = latency_ms * printed()["power_uw"]
    return pd.DataFrame(
        {
            "cycles": cycles,
            "latency_g1_ms": latency_ms,
            "latency_gmax_ms": latency_ms * g,
            "energy_g1_nj": energy_nj,
            "energy_gmax_nj": energy_nj * g,
            "read_kib": read / 8000,
            "write_kib": written / 8000,
        }
    )


def measurements(results: pd.DataFrame) -> pd.DataFrame:
    """The measured counterparts of `printed` and `recomputed`."""
    rows = {}
    for unit in UNITS:
        row = measured(results, unit)
        skipping = measured(results, unit, skip_zeros=True) if unit in ("F-I", "F-II") else {}
        rows[unit] = {
            "delay_ns": row["delay_ns"],
            "area_nand2": row["nand2"],
            "power_uw": row["power_mw"] * 1000,
            "cycles": counted(results, unit, "cycles"),
            "latency_g1_ms": row["time_us"] / 1000,
            "latency_gmax_ms": skipping.get("time_us", math.nan) / 1000,
            "energy_g1_nj": row["energy_nj"],
            "energy_gmax_nj": skipping.get("energy_nj", math.nan),
            "read_kib": counted(results, unit, "bytes_read") / 1000,
            "write_kib": counted(results, unit, "bytes_written") / 1000,
        }
    return pd.DataFrame.from_dict(rows, orient="index").astype(float)


def table1() -> pd.DataFrame:
    table = published("bian_table1").set_index("parameter_set").rename_axis("set")
    noise = [DISTRIBUTIONS[name] for name in table["distribution"]]
    return table.rename(
        columns={"sigma": "σ, published", "r_bits": "r", "n_bar": "nbar", "m_bar": "mbar"}
    ).assign(
        **{
            "σ, recomputed": [math.sqrt(each.variance) for each in noise],
            "σ², recomputed": [each.variance for each in noise],
            "key bits, recomputed": table["r_bits"] * table["n_bar"] * table["m_bar"],
        }
    )


def table2(results: pd.DataFrame) -> pd.DataFrame:
    weights = published("bian_table2").pivot(
        index="distribution", columns="abs_value", values="weight_per_sign"
    )
    total = 2 * weights.sum(axis=1) - weights[0]
    saved = [
        1 - counted(results, unit, "cycles", skip_zeros=True) / counted(results, unit, "cycles")
        for unit in ("F-I", "F-II")
    ]
    return (
        weights.rename(columns=lambda k: f"±{k}" if k else "0")
        .rename_axis(columns=None)
        .assign(
            **{
                "zeros, recomputed": weights[0] / total,
                "cycles skipped, measured": saved,
            }
        )
    )


@cache
def table3() -> pd.DataFrame:
    table = published("bian_table3").set_index("parameter_set").rename_axis("set")
    rows = {}
    for unit in table.index:
        scheme = SETS.get(FRODO_UNITS.get(unit, ""))
        problem = (scheme.n, scheme.q, scheme.distribution) if scheme else (NEWHOPE_N, Q, "psi16")
        rows[unit] = {
            "bits, published": table.at[unit, "pq_security_bits"],
            "quantum bits, recomputed": core_svp(*problem).bits,
            "classical bits, recomputed": core_svp(*problem, model="classical").bits,
            "failure, published": table.at[unit, "correctness_log2"],
        }
        if scheme:
            key = {"key_bits": scheme.key_bits, "entries": scheme.nbar * scheme.mbar}
            rows[unit] |= {
                "by Eq. 1, recomputed": gaussian_failure(*problem, **key).per_key,
                "beyond the threshold, recomputed": threshold_failure(*problem, **key).per_key,
                "failure, recomputed": exact_failure(*problem, **key).per_key,
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def table4(results: pd.DataFrame) -> pd.DataFrame:
    n, transform = NEWHOPE_N, NEWHOPE_N // 2 * int(math.log2(NEWHOPE_N))
    steps = [["convert"], ["forward", "inverse"], ["multiply_add", "multiply", "scale"]]
    return (
        published("bian_table4")
        .set_index("mode")
        .assign(
            **{
                "op0, op1, op2 here": [
                    f"s, {R * R % Q}, 0",
                    "a[j+t], omega, a[j]",
                    "a_hat, b_hat, e_hat",
                ],
                "cycles by Eq. 3": [2 * n, 3 * transform, 2 * n],
                "cycles, measured": [
                    sum(counted(results, "R-F", f"cycles_{step}") for step in mode)
                    for mode in steps
                ],
            }
        )
    )


def table5(results: pd.DataFrame) -> pd.DataFrame:
    figures = {"delay_ns": "delay (ns)", "area_nand2": "area (NAND2)", "power_uw": "power (µW)"}
    sources = {"published": printed(), "measured": measurements(results)}
    table = _by_figure(figures, sources)
    shares = {kind: frame / frame.loc["R-F"] for kind, frame in sources.items()}
    relative = {column: f"{label.split()[0]} / R-F's" for column, label in figures.items()}
    return pd.concat([table, _by_figure(relative, shares)])


def table6(results: pd.DataFrame) -> pd.DataFrame:
    figures = {
        "cycles": "cycles",
        "latency_g1_ms": "latency (ms)",
        "latency_gmax_ms": "latency, zeros skipped (ms)",
        "energy_g1_nj": "energy (nJ)",
        "energy_gmax_nj": "energy, zeros skipped (nJ)",
        "read_kib": "read (kB)",
        "write_kib": "written (kB)",
    }
    sources = {
        "published": printed(),
        "recomputed": recomputed(),
        "measured": measurements(results),
    }
    return _by_figure(figures, sources)


def ratios(results: pd.DataFrame) -> pd.DataFrame:
    """The paper's headlines, which unlike its absolute figures carry over to another library."""
    area, energy, skipping = "area_nand2", "energy_g1_nj", "energy_gmax_nj"
    quotients = {
        "area, R-F / F-I": (("R-F", area), ("F-I", area)),
        "area, R-F / F-II": (("R-F", area), ("F-II", area)),
        "energy, F-Rec / F-I": (("F-Rec", energy), ("F-I", energy)),
        "energy, F-Rec / F-II": (("F-Rec", energy), ("F-II", energy)),
        "energy, F-Rec / F-II skipping": (("F-Rec", energy), ("F-II", skipping)),
        "energy, F-II / R-F": (("F-II", energy), ("R-F", energy)),
        "energy, F-II skipping / R-F": (("F-II", skipping), ("R-F", energy)),
    }
    sources = {
        "published": printed(),
        "recomputed": recomputed().join(printed()[area]),
        "measured": measurements(results),
    }
    table = {
        kind: {
            name: frame.at[above] / frame.at[below] for name, (above, below) in quotients.items()
        }
        for kind, frame in sources.items()
    }
    return pd.DataFrame(table).rename_axis("ratio")


def energy_ratios(results: pd.DataFrame) -> dict[str, float]:
    """Frodo-II's energy with skipping over R-Filianore's. Tables 5 and 6 take the first form."""
    forms = {
        "only R-F pipelined": (False, True),
        "neither pipelined": (False, False),
        "both pipelined": (True, True),
    }
    return {
        name: measured(results, "F-II", skip_zeros=True, pipelined=lwe)["energy_nj"]
        / measured(results, "R-F", pipelined=ring)["energy_nj"]
        for name, (lwe, ring) in forms.items()
    }


def _by_figure(figures: Mapping[str, str], sources: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = {
        (label, kind): frame[column]
        for column, label in figures.items()
        for kind, frame in sources.items()
        if column in frame
    }
    return pd.DataFrame(rows).T.rename_axis(["figure", "kind"])
