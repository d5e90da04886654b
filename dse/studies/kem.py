"""ML-KEM: where its cycles go, its design space, and the cores that others have built."""

import math

import pandas as pd
from matplotlib.figure import Figure

from dse.analysis import plots
from dse.analysis.selection import figures, of_designs, on_commonest_device, select
from dse.designs.mlkem import MlKem
from dse.designs.newhope import NewHope
from dse.results.area import with_metrics
from dse.results.published import published_cores
from dse.studies.cores import LACKING, verified
from hdl.keccak.sponge import RATES, Function
from hdl.mlkem.parameters import PAIRS, RING, SETS, Operation, ParameterSet

OPERATIONS = [op.name.lower() for op in Operation]
_CHOICES = ["butterflies", "multipliers", "multiplier_dsps", "reducer", "fold"]
_COUNTS = [f"cycles_{name}" for name in OPERATIONS]
_AREA = ["luts", "ffs", "dsps", "brams"]
#: Each phase, and the steps that it spans.
_PHASES = {
    "load": ("load",),
    "hash": ("hash",),
    "sample": ("sample",),
    "transform": ("ntt", "intt"),
    "multiply": ("multiply",),
    "pack and compare": ("pack", "check"),
    "send": ("send",),
}
_MILLION = 1e6


def points(results: pd.DataFrame, target: str) -> pd.DataFrame:
    rows = verified(results, MlKem.name, target)
    wanted = ["set", *_CHOICES, *_COUNTS, "cycles_wipe"]
    rows = rows.reindex(columns=[*dict.fromkeys([*rows, *wanted])])
    return rows.assign(lut_cycles=rows["luts"] * rows["cycles"] / _MILLION)


def _row(results: pd.DataFrame, design: MlKem, target: str) -> pd.DataFrame:
    return select(points(results, target), **design.parameters())


def work(p: ParameterSet) -> pd.DataFrame:
    """What each operation must do, if no entry of the matrix needs a fourth block."""
    k, rate = p.k, RATES[Function.SHA3_256]

    def noise(eta: int) -> int:
        return math.ceil(8 * eta / rate)

    ek_hash, rejection = p.ek_words // rate + 1, (4 + p.ciphertext_words) // rate + 1
    encrypting = 1 + 3 * k * k + k * noise(p.eta1) + (k + 1) * noise(p.eta2) + ek_hash
    return pd.DataFrame(
        {
            "permutations": [
                1 + 3 * k * k + 2 * k * noise(p.eta1) + ek_hash,
                encrypting,
                encrypting + rejection,
            ],
            "transforms": [2 * k, 2 * k + 1, 3 * k + 2],
            "base multiplications": [k * k, k * k + k, k * k + 2 * k],
        },
        index=pd.Index(OPERATIONS, name="operation"),
    )


def against_limits(results: pd.DataFrame) -> pd.DataFrame:
    """The default circuit's cycles, and those that each of its units would need alone."""
    design = MlKem()
    row, needed = figures(_row(results, design, "xc7")), work(design.sizes)
    assert design.butterflies and design.multipliers
    limits = {
        "Keccak bound": 24 * needed["permutations"],
        "transform bound": needed["transforms"] * PAIRS * RING.layers // design.butterflies,
        "multiplier bound": needed["base multiplications"] * 4 * PAIRS // design.multipliers,
    }
    return needed.assign(**limits, cycles=[row[count] for count in _COUNTS])


def timeline(results: pd.DataFrame) -> Figure:
    """A bar runs from a step's start to its end, waiting included."""
    row = figures(_row(results, MlKem(), "xc7"))
    figure, axes = plots.subplots(len(OPERATIONS), 1, size=(7.5, 7))
    longest = max(row[count] for count in _COUNTS)
    for op, ax in zip(OPERATIONS, axes, strict=True):
        starts = {
            c.removeprefix(f"{op}_start_"): v
            for c, v in row.items()
            if c.startswith(f"{op}_start_")
        }
        for level, prefixes in enumerate(_PHASES.values()):
            steps = [step for step in starts if step.partition("_")[0] in prefixes]
            bars = [(starts[step], row[f"{op}_end_{step}"] - starts[step]) for step in steps]
            colour = plots.COLOURS[level % len(plots.COLOURS)]
            ax.broken_barh(bars, (level - 0.35, 0.7), facecolor=colour, edgecolor="white")
        ax.set_yticks(range(len(_PHASES)), _PHASES)
        ax.set(ylim=(len(_PHASES) - 0.5, -0.5), xlim=(0, 1 if math.isnan(longest) else longest))
        ax.grid(axis="y", visible=False)
        plots.set_title(ax, op)
    axes[-1].set_xlabel("cycles from the first word in")
    return figure


def grid(results: pd.DataFrame, target: str) -> pd.DataFrame:
    rows = points(results, target)
    order = {name: at for at, name in enumerate(SETS)}
    rows = rows.assign(order=[order.get(name) for name in rows["set"]]).sort_values(
        ["order", *_CHOICES]
    )
    shown = [
        *_COUNTS,
        "cycles_wipe",
        *_AREA,
        "lut_cycles" if target == "xc7" else "fmax_mhz",
        "atp",
    ]
    keys = ["set", "butterflies", "multipliers", "reducer", "fold"]
    table = rows.set_index(keys).loc[:, shown].dropna(axis=1, how="all")
    return table.rename(columns={"lut_cycles": "LUTs × cycles (millions)"})


def _label(row: pd.Series) -> str:
    usual = MlKem(set=str(row["set"]), butterflies=int(row["butterflies"])).parameters()  # pyright: ignore[reportArgumentType]
    changes = [f"{key}={row[key]}".removesuffix(".0") for key in _CHOICES if row[key] != usual[key]]
    return " ".join([f"×{row['butterflies']:.0f}", *changes])


def front(results: pd.DataFrame) -> Figure:
    rows, others = points(results, "xc7"), published_cores("ml_kem_cores")
    others = others.loc[others["target"].isin(["xc7"])]
    is_measured = others["evidence"] == "measured"
    return plots.area_time(
        rows.loc[rows["set"].isin([MlKem.set])],
        label=_label,
        x="cycles",
        y="luts",
        peers=others.loc[is_measured],
        published=others.loc[~is_measured],
        title="ML-KEM-768 on xc7",
    )


def beside_others(results: pd.DataFrame) -> pd.DataFrame:
    named = {"this project, default": MlKem(), "this project, compact": MlKem(butterflies=2)}
    ours = [
        _row(results, design, target).assign(design=name, tool="this flow", evidence="measured")
        for name, design in named.items()
        for target in ("xc7", "ecp5")
    ]
    rows = pd.concat([*filter(len, ours), published_cores("ml_kem_cores")])
    on_xc7 = (rows["luts"] * rows["cycles"] / _MILLION).where(rows["target"].isin(["xc7"]))
    shown = ["target", "tool", "evidence", *_AREA, "fmax_mhz", "cycles"]
    return (
        rows.set_index("design").loc[:, shown].assign(**{"xc7 LUTs × cycles (millions)": [*on_xc7]})
    )


def against_newhope(results: pd.DataFrame) -> pd.DataFrame:
    """Each side of one exchange on ECP5, from first word in to last word out."""
    routed = select(of_designs(results, MlKem.name, NewHope.name), target="ecp5")
    results = on_commonest_device(routed)
    kem = _row(results, MlKem(), "ecp5")
    sides = {
        "ML-KEM-768: keygen and decaps": kem.assign(
            cycles=kem["cycles_keygen"] + kem["cycles_decaps"]
        ),
        "ML-KEM-768: encaps": kem.assign(cycles=kem["cycles_encaps"]),
    }
    for role in ("alice", "bob"):
        rows = select(
            verified(results, NewHope.name, "ecp5"),
            cycles_io=None,
            **NewHope(role=role).parameters(),
        )
        sides[f"NewHope: {role.title()}"] = rows.assign(cycles=rows["cycles_io"])
    table = {name: figures(with_metrics(rows)) for name, rows in sides.items() if len(rows)}
    shown = ["cycles", *_AREA, "fmax_mhz", "time_us", "atp"]
    return pd.DataFrame(
        [[row[c] for c in shown] for row in table.values()], pd.Index([*table], name="side"), shown
    )


def answer(results: pd.DataFrame) -> str:
    row, others = figures(_row(results, MlKem(), "xc7")), published_cores("ml_kem_cores")
    if "luts" not in row:
        return LACKING
    others = others.loc[others["target"].isin(["xc7"])]
    best = figures(
        others.assign(merit=others["luts"] * others["cycles"] / _MILLION).sort_values("merit")
    )
    return (
        f"The default ML-KEM-768 takes {row['luts']:,.0f} LUTs and {row['cycles']:,.0f} cycles on "
        f"xc7, or {row['lut_cycles']:.0f} million LUT-cycles. The best other figure is "
        f"{best['merit']:.0f} million, from {best['label']}. That leaves out this circuit's "
        f"{row['dsps']:.0f} DSPs and {row['brams']:.0f} block RAMs, and the "
        f"{row['cycles_wipe']:,.0f} cycles in which it wipes its secrets after each operation."
    )
