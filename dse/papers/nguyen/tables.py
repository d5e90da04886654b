"""Nguyen, Dang and Gaj's three tables, beside recomputed and measured figures."""

import pandas as pd

from dse.analysis.selection import Figures
from dse.papers.ntt_rows import measured
from dse.results.published import published
from hdl.arith.products import signed_digits
from hdl.arith.reducers.kred import split_modulus
from hdl.ntt.nguyen.block import LANES, lane_range
from hdl.rings import RINGS

#: Each parameter set's name here, and its ring.
SETS = {"NewHope, Falcon": "newhope", "qTESLA": "qtesla", "Dilithium": "ml-dsa"}
#: Table III's designs, and the parameters that rebuild each.
RIVALS = {"Kuo": {"arch": "kuo"}, "Nguyen": {"arch": "nguyen", "reorder": True}}
OWN_CORE = "this project"
CELLS = ("luts", "ffs", "dsps", "brams")

_NAMES = {RINGS[ring].q: name for name, ring in SETS.items()}
#: The signed operands of an UltraScale+ multiplier.
_DSP48E2 = (18, 27)


def table1() -> pd.DataFrame:
    """Each modulus as k·2^m + 1, and the adders of its two reductions."""
    rows = {}
    for printed in published("nguyen_table1").drop_duplicates("q").to_dict("records"):
        q = int(printed["q"])
        k, m = split_modulus(q)
        digits, square_digits = (len(signed_digits(value)) for value in (k, k * k))
        rows[_NAMES[q]] = {
            "q": q,
            "k·2^m, published": f"({printed['k']})·{printed['two_pow_m']}",
            "k·2^m, recomputed": f"{k}·2^{m}",
            "K-RED adders, published": printed["kred_adders"],
            "K-RED adders, recomputed": digits,
            "K-RED-2x adders, published": printed["kred2x_adders"],
            "K-RED-2x adders, recomputed": square_digits + digits,
            "as k(k·c0 − c1) + c2": 2 * digits,
            "lane bits, recomputed": lane_range(q).width,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def printed_table2(implementation: str) -> pd.DataFrame:
    """The "rtl", "hls" or "hls_over_rtl" rows, with block RAM in 18-kbit halves."""
    table = published("nguyen_table2")
    table = table.loc[table["implementation"] == implementation]
    halves = 1 if implementation == "hls_over_rtl" else 2
    table = table.assign(brams=halves * table["bram_36k"], set=[_NAMES[q] for q in table["q"]])
    return table.rename(columns={"clock_cycles": "cycles"}).set_index("set")


def table2_time(results: pd.DataFrame) -> pd.DataFrame:
    """Table II counts the passes in NTT mode, with no ψ pass and no reordering."""
    printed, rows = printed_table2("rtl"), {}
    for name, ring in SETS.items():
        cycles = measured(results, arch="nguyen", ring=ring)["cycles_butterflies"]
        clock = measured(results, "ecp5", arch="nguyen", ring=ring)["fmax_mhz"]
        row = printed.loc[name]
        rows[name] = {
            "cycles, published": row["cycles"],
            "N·log N/8, recomputed": RINGS[ring].n * RINGS[ring].log_n // 8,
            "cycles, measured": cycles,
            "MHz, published": row["fmax_mhz"],
            "µs, published": row["latency_us"],
            "µs, recomputed": row["cycles"] / row["fmax_mhz"],
            "MHz, measured": clock,
            "µs, measured": cycles / clock,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def table2_area(results: pd.DataFrame) -> pd.DataFrame:
    printed, rows = printed_table2("rtl"), {}
    for name, ring in SETS.items():
        rows[name] = _cells(printed.loc[name], measured(results, "xc7", arch="nguyen", ring=ring))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def product_cycles(results: pd.DataFrame) -> pd.DataFrame:
    """A product with a transformed operand: by the paper's formula, and by its references'."""
    rows = {}
    for name, ring in SETS.items():
        n, layers = RINGS[ring].n, RINGS[ring].log_n
        row = measured(results, arch="nguyen", ring=ring)
        rows[name] = {
            "cycles, published": (n * layers + 3 * n) // 4,
            "five steps, recomputed": 3 * (n // 4) + 2 * (n // 4) * (layers // 2),
            # The pointwise product is one more pass in MUL mode, as long as the ψ pass.
            "cycles, measured": row["cycles"] + row["cycles_twist"] + row["cycles_inverse"],
            "reference 6": n * layers // 4 + n // 2,
            "reference 5": (3 * n * layers + n) // 4,
            "with a second transform, recomputed": (n * layers + 3 * n) // 4
            + n // 4
            + n * layers // 8,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("set")


def ultrascale_dsps(ring: str) -> int:
    """The DSPs of four lane-by-twiddle multipliers, in the paper's own device."""
    widths = lane_range(RINGS[ring].q).width, RINGS[ring].bits + 1
    # Each signed limb but the first gives up a bit.
    lane, twiddle = (-(-(w - 1) // (port - 1)) for w, port in zip(widths, _DSP48E2, strict=True))
    return LANES * lane * twiddle


def hls() -> pd.DataFrame:
    """Both tables' HLS rows, as published."""
    third = printed_table3().loc[["hls"]].rename(index={"hls": "NewHope, with reordering"})
    columns = [*CELLS, "slices", "fmax_mhz", "cycles", "latency_us"]
    return pd.concat([printed_table2("hls"), third]).loc[:, columns].rename_axis("set")


def hls_ratios() -> pd.DataFrame:
    """HLS over RTL, recomputed from the rows of both tables."""
    third = printed_table3().loc[["rtl"]].rename(index={"rtl": "NewHope, with reordering"})
    high_level = hls()
    return high_level / pd.concat([printed_table2("rtl"), third]).loc[:, high_level.columns]


def printed_table3() -> pd.DataFrame:
    names = {"bram_18k": "brams", "clock_cycles": "cycles"}
    return published("nguyen_table3").rename(columns=names).set_index("design")


def table3_time(results: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for name, row in _printed_rivals().items():
        routed = measured(results, "ecp5", **RIVALS[name])
        rows[name] = {
            "cycles, published": row["cycles"],
            "cycles, measured": measured(results, None, **RIVALS[name])["cycles"],
            "MHz, published": row["fmax_mhz"],
            "µs, published": row["latency_us"],
            "µs, recomputed": row["cycles"] / row["fmax_mhz"],
            "MHz, measured": routed["fmax_mhz"],
            "µs, measured": routed["time_us"],
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("design")


def table3_area(results: pd.DataFrame) -> pd.DataFrame:
    rows = {
        name: _cells(row, measured(results, "xc7", **RIVALS[name]))
        for name, row in _printed_rivals().items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("design")


def on_one_flow(results: pd.DataFrame) -> pd.DataFrame:
    """The papers' cores and this project's default, with four butterflies on ECP5."""
    cores = [
        ("newhope", "Kuo", RIVALS["Kuo"]),
        ("newhope", "Kuo, no reordering", {"arch": "kuo", "reorder": False}),
        ("newhope", "Nguyen, reordering", RIVALS["Nguyen"]),
        *(
            (ring, name, parameters)
            for ring in SETS.values()
            for name, parameters in (("Nguyen", {"arch": "nguyen"}), (OWN_CORE, {}))
        ),
    ]
    figures = ["luts", "ffs", "dsps", "brams", "area", "cycles", "fmax_mhz", "time_us", "atp"]
    figures += ["fmax_min_mhz", "fmax_max_mhz"]
    rows = []
    for ring, name, parameters in cores:
        row = measured(results, "ecp5", ring=ring, **parameters)
        whole = row["area"] * row["cycles_multiply_io"] / row["fmax_mhz"]
        rows.append(
            {"ring": ring, "core": name}
            | {figure: row[figure] for figure in figures}
            | {"area-time of a product": whole}
        )
    return pd.DataFrame(rows).dropna(subset="atp")


def _printed_rivals() -> dict[str, pd.Series]:
    printed = printed_table3()
    return {"Kuo": printed.loc["kuo"], "Nguyen": printed.loc["rtl"]}


def _cells(printed: pd.Series, row: Figures) -> dict[str, float]:
    return {
        f"{cell}, {kind}": source[cell]
        for cell in CELLS
        for kind, source in (("published", printed.to_dict()), ("measured", row))
    }
