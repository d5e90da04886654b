"""The papers' tables as printed, and the open NTT cores that were measured as peers."""

import math

import pandas as pd

from dse.core.errors import unknown
from dse.core.files import read_table
from dse.core.paths import DATA
from dse.results.area import DEFAULT, Area, with_metrics
from hdl.devices import FPGAS
from hdl.rings import RINGS

#: The family whose problem the open cores solve.
PEERS_FAMILY = "ntt"

_FOLDER = DATA / "published"
# Columns that mix numbers with expressions, such as 2^15.
_AS_PRINTED = {"bian_table1": ("q",), "nguyen_table1": ("k", "two_pow_m")}


def published(name: str) -> pd.DataFrame:
    """A paper's table as printed, such as "kuo_table2". data/published/README.md has the list."""
    names = sorted(path.stem for path in _FOLDER.glob("*.csv"))
    if name not in names:
        raise unknown("published table", name, names)
    return read_table(_FOLDER / f"{name}.csv", text=_AS_PRINTED.get(name, ()))


def peers(target: str = "ecp5", weights: Area = DEFAULT) -> pd.DataFrame:
    """Open NTT cores on this flow, in the columns of a result, with `ring` and a `label`."""
    if target not in FPGAS:
        raise unknown("target of the open cores", target, FPGAS)
    table = published("peers")
    shared = [name for name in table if not str(name).startswith(tuple(FPGAS))]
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


def iterative_peers(target: str = "ecp5", weights: Area = DEFAULT) -> pd.DataFrame:
    """Those of `peers` whose `cycles` is one transform's latency. A pipeline's is its interval."""
    cores = peers(target, weights)
    return cores.loc[~cores["note"].str.startswith("pipelined")]


def published_cores(name: str, weights: Area = DEFAULT) -> pd.DataFrame:
    """`ntt_cores` or `ml_kem_cores` in the columns of a result. A `label` names the evidence."""
    cores = published(name)
    source = cores["tool"] + ", " + cores["evidence"]
    labelled = cores.assign(
        target=cores.get("target", "xc7"), label=cores["design"] + " (" + source + ")"
    )
    return with_metrics(labelled, weights)
