"""A point's keys: hashes of all that decides its row, found by elaboration alone."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dse.core import cache
from dse.core.netlist import Netlist
from dse.designs import Design
from dse.flows import Flow
from dse.results.row import Keys
from dse.sim import Trace
from dse.sim.bench import bench_key
from dse.verify import rtl


class Contents(NamedTuple):
    """The hashes of what a design brings to its keys."""

    circuit: str
    #: Of the simulated circuit and its bench, if it has one.
    bench: str | None
    counting: str
    #: Of what power is measured on, for a flow that does so.
    workload: str | None

    def keys(self, design: Design, flow: Flow) -> Keys:
        # Energy is counted over the main operation's cycles.
        activity = self.workload and (self.workload, self.counting)
        implemented = cache.digest(self.circuit, design.has_loops, flow.recipe(), activity)
        # The letter keeps a spreadsheet from taking a key for a number.
        return Keys(self.bench and f"v{self.bench}", f"c{self.counting}", f"f{implemented}")


class Elaboration:
    """A design's circuits for one flow, each built once and only if it is needed."""

    def __init__(self, design: Design, flow: Flow) -> None:
        self.design, self.flow = design, flow

    def for_flow(self, flow: Flow) -> "Elaboration":
        other = Elaboration(self.design, flow)
        other.simulated = self.simulated
        return other

    @cached_property
    def simulated(self) -> Netlist:
        return self.design.netlist()

    @cached_property
    def synthesised(self) -> Netlist:
        return self.simulated if self.design.is_portable else self.design.netlist(self.flow.name)

    @cached_property
    def contents(self) -> Contents:
        design, circuit, bench = self.design, self.synthesised.key, self.design.bench()
        if bench is None:
            return Contents(circuit, None, cache.digest(self.counts([])), None)
        phases = design.workload() if self.flow.uses_bench else None
        counted = [(bench_key([phase]), design.is_working(phase)) for phase in phases or ()]
        # What surrounds a user's core decides how it is exercised.
        around = [self.simulated.key] if self.synthesised.harness else []
        workload = cache.digest(counted, *around) if counted else None
        verified = rtl.key_of(self.simulated, bench)
        return Contents(circuit, verified, design.counting_key(), workload)

    def counts(self, trace: Trace) -> dict[str, Any]:
        """The family's figures, with Python's numbers in place of numpy's."""
        figures = self.design.figures(trace).items()
        return {
            n: v.item() if isinstance(v, np.generic) else v for n, v in figures if v is not None
        }
