"""The step that simulates a design's bench. It keeps the trace, which the figures are read from."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from dse.core import cache
from dse.core.errors import ToolError, WrongResult
from dse.core.netlist import Netlist
from dse.designs import Design
from dse.sim import PhaseTrace, Trace, compiled

_T = TypeVar("_T")


def verified_trace(design: Design, netlist: Netlist, key: str) -> Trace:
    """The trace of the design's bench. Raises `WrongResult` if the circuit failed it."""

    def compute(folder: Path) -> dict[str, Any]:
        try:
            return {"trace": [vars(phase) for phase in _simulate(design, netlist)]}
        except WrongResult as error:
            return {"wrong": str(error)}

    values = cache.step("verify", key, compute).values
    if "wrong" in values:
        raise WrongResult(values["wrong"])
    phases = (PhaseTrace(**phase) for phase in values["trace"])
    return [dataclasses.replace(p, fed={s: tuple(p.fed[s]) for s in p.fed}) for p in phases]


def _simulate(design: Design, netlist: Netlist) -> Trace:
    if compiled.find_compiler() is None:
        return design.simulate(design.bench() or ())
    return rebuilding(lambda: netlist, lambda: compiled.run(netlist, design.bench() or ()))


def rebuilding(netlist: Callable[[], Netlist], simulate: Callable[[], _T]) -> _T:
    """`simulate()`, tried again with a new simulator if it fails: the cached one may be damaged."""
    try:
        return simulate()
    except (OSError, ToolError):
        compiled.build(netlist()).unlink(missing_ok=True)
        return simulate()
