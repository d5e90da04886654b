"""Runs a design's bench on the very netlist that is counted and routed."""

import functools
import inspect
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.core.errors import WrongResult
from dse.flows import Subject, Synthesis
from dse.sim import gates
from dse.sim.trace import check_same
from dse.verify.rtl import Passed


def check_netlist(subject: Subject, synthesis: Synthesis, rtl: Passed) -> None:
    """Raises `WrongResult` unless every word comes as it did from the RTL, in the same cycle."""
    ports, harness = subject.netlist.ports, subject.netlist.harness

    def compute(folder: Path) -> dict[str, Any]:
        try:
            seen = synthesis.simulate(ports, subject.design.bench() or (), folder, harness)
            check_same(seen, rtl.trace)
        except WrongResult as error:
            return {"wrong": str(error)}
        return {}

    own_models = sorted({inspect.getfile(model) for model in synthesis.library.own.values()})
    inputs = [synthesis.key, rtl.key, tools.version("yosys"), _simulator_key(*own_models)]
    if cause := subject.step("netlist", inputs, compute).values.get("wrong"):
        # The netlist and its log are what a reader needs next.
        subject.logs.append(synthesis.entry.folder)
        start = " after a reset," if synthesis.library.needs_reset else ""
        raise WrongResult(
            f"synthesis changed the circuit: the RTL passes, but in the netlist,{start} {cause}"
        )


@functools.cache
def _simulator_key(*own_models: str) -> str:
    files = [*sorted(Path(gates.__file__).parent.glob("*.*")), *map(Path, own_models)]
    return cache.digest([*map(cache.checksum, files)])
