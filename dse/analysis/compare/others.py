"""Other people's figures for a problem: the open cores, and the rows that a user lists."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dse import designs, flows
from dse.core import values
from dse.core.errors import BadInput
from dse.core.files import read_table
from dse.results.area import with_metrics
from dse.results.files import records
from dse.results.published import PEERS_FAMILY, peers
from hdl.devices import FPGAS
from hdl.errors import ParameterError

_TEXT = ("name", "device", "tool")
_FIGURES = ("luts", "ffs", "dsps", "brams", "slices", "fmax_mhz", "cycles", "cycles_interval")
#: Published rows on these devices can be counted under the conventions of that target.
_DEVICES = {"xc7": r"xc7|(artix|kintex|virtex|spartan|zynq)7", "ecp5": r"lfe5|ecp5"}


def problem_of(problem: str) -> tuple[str, dict[str, Any]]:
    """The family and the parameters in a row's `problem`."""
    family, _, words = problem.partition(" ")
    return family, values.read_words(words) if "=" in words.partition(" ")[0] else {}


def open_cores(family: str, problem: Mapping[str, Any], target: str, device: str) -> pd.DataFrame:
    """They were measured on each target's default device, and compare on no other."""
    if family != PEERS_FAMILY or target not in FPGAS:
        return pd.DataFrame()
    cores = peers(target)
    is_alike = (cores["n"] == problem.get("n")) & (cores["q"] == problem.get("q"))
    cores = cores.loc[is_alike & (device == flows.create(target).provenance()["device"])]
    is_pipelined = cores["note"].str.startswith("pipelined")
    return cores.assign(
        device=device,
        label=cores["label"].where(~is_pipelined, cores["label"] + " (pipelined)"),
        cycles_interval=cores["cycles"].where(is_pipelined),
        cycles=cores["cycles"].where(~is_pipelined),
    ).pipe(with_metrics)


def read_published(path: Path, problems: Sequence[str]) -> pd.DataFrame:
    """The rows of a user's CSV file, each with the `problems` that it solves."""
    table = read_table(path, _TEXT, text=(*_TEXT, "design"))
    table = table.reindex(columns=[*dict.fromkeys([*table, *_FIGURES])])
    rows = records(table)
    for row in rows:
        where = f"{path}: {row['name'] or 'a row'}"
        for name in _TEXT:
            if not row[name]:
                raise BadInput(f"{where} has no {name}; every published row needs one")
        for name in _FIGURES:
            if row[name] is not None and (isinstance(row[name], str) or row[name] < 0):
                raise BadInput(f"{where} has {name}={row[name]}; give a number, 0 or more")
        row["problems"] = [problem for problem in problems if _solves(row, problem, where)]
        if len(row["problems"]) > 1:
            raise BadInput(
                f"{where} could be for {' or '.join(row['problems'][:2])}; add columns that say "
                "which, such as design, n and q"
            )
    known = table.loc[:, [*_TEXT, *_FIGURES]].astype(dict.fromkeys(_FIGURES, float))
    return known.assign(
        label=known["name"],
        target=[_target(row["device"]) for row in rows],
        problem=[next(iter(row["problems"]), None) for row in rows],
        area=math.nan,
    ).pipe(with_metrics)


def published_rows(listed: pd.DataFrame, problem: str) -> pd.DataFrame:
    return listed.loc[listed["problem"].isin([problem])] if len(listed) else listed


def _target(device: str) -> str | None:
    return next(
        (t for t, names in _DEVICES.items() if re.search(names, values.plain(device))), None
    )


def _solves(row: Mapping[str, Any], problem: str, where: str) -> bool:
    family, defining = problem_of(problem)
    if row.get("design") and values.plain(row["design"]) != values.plain(family):
        return False
    stated = {name: row[name] for name in defining if row.get(name) is not None}
    if family in designs.names():
        presets = {n: row[n] for n in designs.family(family).presets if row.get(n) is not None}
        try:
            named = designs.create(family, presets).parameters() if presets else {}
        except (BadInput, ParameterError) as error:
            raise BadInput(f"{where}: {error}") from None
        stated = {name: named[name] for name in defining if name in named} | stated
    return all(values.spelled(defining[n]) == values.spelled(v) for n, v in stated.items())
