"""The step that simulates a design's bench. It keeps the trace, which the figures are read from."""

import dataclasses
from pathlib import Path
from typing import Any

from dse import cache
from dse.designs import Design
from dse.errors import ToolError, WrongResult
from dse.netlist import Netlist
from dse.sim import PhaseTrace, Trace, compiled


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
    program = compiled.build(netlist)
    try:
        return compiled.run(netlist, design.bench() or ())
    except (OSError, ToolError):
        # The cached program may be damaged.
        program.unlink(missing_ok=True)
        return compiled.run(netlist, design.bench() or ())
