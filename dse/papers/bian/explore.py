"""What Bian's paper leaves open: other pipelines, FPGAs, lanes and parameter sets."""

from dataclasses import asdict, replace

import pandas as pd
from matplotlib.figure import Figure

from dse.analysis import plots
from dse.analysis.failure import exact_failure
from dse.analysis.security import core_svp
from dse.papers.bian.rows import FRODO_UNITS, UNITS, counted, measured, verified
from dse.papers.bian.tables import alice_products, measurements, printed, ratios, table3
from dse.reference.frodo import SETS


def pipelines(results: pd.DataFrame) -> pd.DataFrame:
    """How far the energy comparison depends on where the registers are, and on glitches."""
    points = {
        "F-II": ("F-II", {}),
        "F-II skipping": ("F-II", {"skip_zeros": True}),
        "R-F": ("R-F", {}),
    }
    rows = {}
    for label, (unit, changes) in points.items():
        for pipelined in (False, True):
            row = measured(results, unit, pipelined=pipelined, **changes)
            rows[label, "yes" if pipelined else "no"] = {
                **{column: row[column] for column in ("nand2", "delay_ns", "energy_nj")},
                "glitches' share": row["glitch_share"],
                "without glitches (nJ)": row["energy_nj"] * (1 - row["glitch_share"]),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["unit", "pipelined"])


def with_memory(results: pd.DataFrame) -> pd.DataFrame:
    """Frodo-II's energy over R-Filianore's, if each byte read or written cost this much as well.

    The paper counts traffic without skipping, so its reads are scaled as its time is.
    """
    paper = printed()
    lwe, ring = paper.loc["F-II"], paper.loc["R-F"]
    reads = lwe["read_kib"] * lwe["latency_gmax_ms"] / lwe["latency_g1_ms"]
    rows = measured(results, "F-II", skip_zeros=True), measured(results, "R-F")
    #: Each unit's nJ and kB.
    costs = {
        "published": [
            (lwe["energy_gmax_nj"], reads + lwe["write_kib"]),
            (ring["energy_g1_nj"], ring["read_kib"] + ring["write_kib"]),
        ],
        "measured": [(r["energy_nj"], (r["bytes_read"] + r["bytes_written"]) / 1000) for r in rows],
    }
    prices = pd.Index([0, 0.1, 1, 10, 100], name="pJ a byte")
    return pd.DataFrame(
        {
            f"F-II skipping / R-F, {kind}": (ours + prices * moved) / (theirs + prices * also_moved)
            for kind, ((ours, moved), (theirs, also_moved)) in costs.items()
        },
        index=prices,
    )


def on_every_target(results: pd.DataFrame) -> pd.DataFrame:
    """Each unit with each multiplier, in standard cells and on both FPGAs."""
    points = [(unit, kind) for unit in FRODO_UNITS for kind in ("filianore", "plain")]
    rows = {}
    for unit, kind in [*points, ("R-F", "")]:
        changes = {"multiplier": kind} if kind else {}
        asic, ecp5, xc7 = (measured(results, unit, t, **changes) for t in ("asic", "ecp5", "xc7"))
        rows[unit, kind or "plain"] = {
            "NAND2": asic["nand2"],
            "energy_nj": asic["energy_nj"],
            "xc7 LUTs": xc7["luts"],
            "xc7 DSPs": xc7["dsps"],
            "ECP5 LUTs": ecp5["luts"],
            "ECP5 DSPs": ecp5["dsps"],
            "ECP5 MHz": ecp5["fmax_mhz"],
            "ECP5 area-time": ecp5["atp"],
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["unit", "multiplier"])


def work_split(results: pd.DataFrame) -> pd.DataFrame:
    """Each party's cycles on one lane, for the shapes of a 256-bit key at n = 752."""
    rows = {}
    for nbar in (1, 2, 4, 8, 16):
        shape = {"nbar": nbar, "mbar": 64 // nbar, "lanes": 1}
        alice, bob = (counted(results, "F-I", "cycles", role=r, **shape) for r in ("alice", "bob"))
        rows[nbar] = {"Alice": alice, "Bob": bob, "both": alice + bob}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(
        "Alice's vectors, nbar (Bob has 64 / nbar)"
    )


def strength_and_cost(results: pd.DataFrame) -> pd.DataFrame:
    """Each unit's security and failure rate beside its cost."""
    strength = table3().rename(index={"NewHope": "R-F"})
    cost = measurements(results)[["cycles", "area_nand2", "energy_g1_nj"]]
    names = ["cycles, measured", "NAND2, measured", "energy (nJ), measured"]
    table = strength[["quantum bits, recomputed", "failure, recomputed"]].join(
        cost.set_axis(names, axis=1)
    )
    return table.reindex(UNITS).rename_axis("unit")


def other_dimensions(unit: str, dimensions: range) -> pd.DataFrame:
    """A unit's parameter set at other n: quantum core-SVP bits, failure a key, and Eq. 2."""
    rows = {}
    for n in dimensions:
        scheme = replace(SETS[FRODO_UNITS[unit]], n=n)
        problem, entries = (n, scheme.q, scheme.distribution), scheme.nbar * scheme.mbar
        rows[n] = {
            "bits": core_svp(*problem).bits,
            "failure": exact_failure(*problem, key_bits=scheme.key_bits, entries=entries).per_key,
            "products": alice_products(scheme),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("n")


def ratios_plot(results: pd.DataFrame) -> Figure:
    table = ratios(results)[["published", "measured"]]
    table.index = table.index.str.replace(", ", "\n").str.replace(" / ", " /\n")
    _, ax = plots.subplots(size=(10, 4))
    return plots.bars(table.rename_axis(None), "ratio", ax=ax)


def front_plot(results: pd.DataFrame) -> Figure:
    """Alice's Frodo-Rec products on ECP5, in constant time."""
    job = {**asdict(SETS["frodo-rec"]), "role": "alice", "skip_zeros": False}
    rows = [
        row for row in verified(results, "ecp5").to_dict("records") if job.items() <= row.items()
    ]
    for row in rows:
        kind = "plain multiplier" if row["multiplier"] == "plain" else row["style"]
        row["array"] = kind + (", pipelined" if row["pipelined"] else "")
    shown = ["array", "lanes", "area", "time_us", "fmax_mhz", "fmax_min_mhz", "fmax_max_mhz"]
    return plots.area_time(pd.DataFrame(rows, columns=shown), colour="array", label="×{lanes}")


def lanes_plot(results: pd.DataFrame) -> Figure:
    arrays = {
        "F-Rec, shared a": ("F-Rec", "shared"),
        "F-Rec, replicated": ("F-Rec", "replicated"),
        "F-I, replicated": ("F-I", "replicated"),
    }
    panels = {
        "time on ECP5 (ms)": ("ecp5", "time_us", 1e3),
        "energy in standard cells (µJ)": ("asic", "energy_nj", 1e3),
        "bytes read (MB)": ("asic", "bytes_read", 1e6),
    }
    counts = [1, 2, 4, 8, 16]
    figure, axes = plots.subplots(1, 3, size=(10, 3.8))
    for ax, (title, (target, column, unit_size)) in zip(axes, panels.items(), strict=True):
        for (label, (unit, style)), marker in zip(arrays.items(), "os^", strict=True):
            # One lane is the same circuit in either style.
            points = ({"lanes": k, "style": style if k > 1 else "shared"} for k in counts)
            values = [measured(results, unit, target, **p)[column] / unit_size for p in points]
            ax.plot(list(map(str, counts)), values, marker=marker, label=label)
        ax.set(xlabel="lanes", ylabel=title)
        ax.set_ylim(bottom=0)
    plots.legend(axes[0])
    return figure


def security_plot() -> Figure:
    figure, (failure, cost) = plots.subplots(1, 2, size=(10, 4.2))
    for unit, colour in zip(("F-I", "F-II"), plots.COLOURS, strict=False):
        scheme = SETS[FRODO_UNITS[unit]]
        table = other_dimensions(unit, range(scheme.n - 150, scheme.n + 151, 50))
        label = f"{unit}'s noise and q = {scheme.q}; its own n is {scheme.n}"
        for ax, values in ((failure, table["failure"]), (cost, table["products"] / 1000)):
            ax.plot(table["bits"], values, marker="o", color=colour, label=label, fillstyle="none")
            ax.plot(table["bits"][scheme.n], values[scheme.n], "*", color=colour, markersize=14)
            others = values.drop(scheme.n)
            plots.label_points(ax, table["bits"].drop(scheme.n), others, others.index, colour)
    failure.set_ylabel("failure a key (log₂)")
    cost.set_ylabel("Alice's products by Eq. 2 (thousands)")
    for ax in (failure, cost):
        ax.axvline(128, color="grey", linestyle=":")
        ax.set_xlabel("quantum core-SVP security (bits)")
    plots.legend(failure)
    return figure
