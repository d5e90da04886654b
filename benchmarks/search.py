"""How much of a full front `dse search` finds with a quarter of the routes, and at what cost.

Each grid is searched, and then measured whole, in one temporary cache. Times are processor
seconds. The sweep reuses all that the search did, so the two together are a whole sweep's time.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import dse
from dse.results.ranking import NOISE

#: No shipped row has these rings or this dimension.
GRIDS = {
    "ntt": """
        n = 64
        q = 1153
        butterflies = [1, 2, 4]
        reducer = ["kred", "montgomery", "barrett", "filianore"]
        adders_per_stage = [1, 2]
        dsp_product = [true, false]
    """,
    "frodo": """
        n = 96
        q = 8192
        key_bits = 1
        nbar = 12
        lanes = [1, 2, 3, 4, 6, 12]
        style = ["shared", "replicated"]
        multiplier = ["filianore", "plain"]
        pipelined = [true, false]
    """,
}
DRAWS = 10_000


def seconds_of(*arguments: object, cache: Path) -> float:
    before = os.times()
    command = [sys.executable, "-m", "dse", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"DSE_CACHE": cache})
    return sum(os.times()[2:4]) - sum(before[2:4])


def places(folder: Path) -> np.ndarray:
    return dse.load_results(folder).query("status == 'ok'")[["area", "time_us"]].to_numpy(float)


def gaps(found: np.ndarray, front: np.ndarray) -> np.ndarray:
    """For each point of the front, by what share the nearest one found is larger or slower."""
    return (found[:, None] / front[None]).max(axis=2).min(axis=0) - 1


def run(name: str, folder: Path) -> None:
    sweep, cache = folder / f"{name}.toml", folder / "cache"
    sweep.write_text(f'[[grid]]\ndesign = "{name}"\n{GRIDS[name]}', encoding="utf-8")
    searching = seconds_of("search", sweep, "--out", folder / f"{name}-search", cache=cache)
    rest = seconds_of("sweep", sweep, "--out", folder / f"{name}-all", cache=cache)
    found, every = places(folder / f"{name}-search"), places(folder / f"{name}-all")
    beaten = ((every[:, None] <= every).all(axis=2) & (every[:, None] < every).any(axis=2)).any(0)
    front, draw = every[~beaten], np.random.default_rng(0)
    ours = gaps(found, front)
    chance = [gaps(draw.permutation(every)[: len(found)], front) <= NOISE for _ in range(DRAWS)]
    print(
        f"{name}: {len(found)} of {len(every)} routes find {(ours <= NOISE).sum()} of the "
        f"{len(front)} points of the front; the worst gap is {ours.max():.1%}.\n"
        f"  {searching:.0f} s against {searching + rest:.0f} s: {rest / (searching + rest):.0%} "
        f"saved. Random choice finds {np.mean(chance):.0%} of the front, and all of it in "
        f"{np.all(chance, axis=1).mean():.1%} of draws.",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for grid in sys.argv[1:] or GRIDS:
            run(grid, Path(scratch))
