"""The four papers, their tables as printed, and the open NTT cores that were measured as peers."""

import math
from dataclasses import dataclass

import pandas as pd

from dse.analysis.metrics import DEFAULT_WEIGHTS, Weights, with_metrics
from dse.core.errors import unknown
from dse.core.files import read_table
from dse.core.paths import DATA
from hdl.rings import RINGS

_FOLDER = DATA / "published"
# Columns that mix numbers with expressions, such as 2^15.
_AS_PRINTED = {"bian_table1": ("q",), "nguyen_table1": ("k", "two_pow_m")}
_PEER_TARGETS = ("ecp5", "xc7")


@dataclass(frozen=True)
class Paper:
    """`notebooks` maps each module of `dse.papers` on this paper to the notebook that shows it."""

    name: str
    title: str
    tables: tuple[str, ...]
    notebooks: dict[str, str]


PAPERS = (
    Paper(
        "Kuo",
        "High Performance Post-Quantum Key Exchange on FPGAs",
        ("2", "3"),
        {"kuo": "03-kuo", "kuo_ntt": "04-nguyen"},
    ),
    Paper(
        "Nguyen",
        "A High-Level Synthesis Approach to the Software/Hardware Codesign of NTT-based "
        "Post-Quantum Cryptography Algorithms",
        ("I", "II", "III"),
        {"nguyen": "04-nguyen"},
    ),
    Paper(
        "Bian",
        "Filianore: Better Multiplier Architectures for LWE-based Post-Quantum Key Exchange",
        ("1", "2", "3", "4", "5", "6"),
        {"bian": "05-bian"},
    ),
    Paper(
        "Xie",
        "Efficient Hardware Implementation of Finite Field Arithmetic AB+C for Binary Ring-LWE "
        "based Post-Quantum Cryptography",
        ("5", "6"),
        {"xie": "06-xie"},
    ),
)


def published(name: str) -> pd.DataFrame:
    """A paper's table as printed, such as "kuo_table2". data/published/README.md has the list."""
    names = sorted(path.stem for path in _FOLDER.glob("*.csv"))
    if name not in names:
        raise unknown("published table", name, names)
    return read_table(_FOLDER / f"{name}.csv", text=_AS_PRINTED.get(name, ()))


def peers(target: str = "ecp5", weights: Weights = DEFAULT_WEIGHTS) -> pd.DataFrame:
    """Open NTT cores on this flow, in the columns of a result, with `ring` and a `label`."""
    if target not in _PEER_TARGETS:
        raise unknown("target of the open cores", target, _PEER_TARGETS)
    table = published("peers")
    shared = [name for name in table if not str(name).startswith(_PEER_TARGETS)]
    own = {name: str(name).removeprefix(f"{target}_") for name in table if target in str(name)}
    cores = table.loc[:, [*shared, *own]].rename(columns=own)
    # Where two standards share a ring, the first in the catalogue names it.
    rings = {(ring.n, ring.q): name for name, ring in reversed(RINGS.items())}
    cores = cores.assign(
        target=target,
        fmax_mhz=cores.get("fmax_mhz", math.nan),
        ring=[rings.get(key) for key in zip(cores["n"], cores["q"], strict=True)],
        label=cores["design"] + ", ×" + cores["butterflies"].astype(str),
    )
    return with_metrics(cores, weights)
