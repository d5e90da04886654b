"""Gives any NTT architecture ports of any width."""

from amaranth import Module
from amaranth.lib import wiring

from hdl.blocks.gearboxes import geared
from hdl.ntt.interface import NttCore

LANES = (1, 2, 4, 8)


class _Geared(NttCore):
    def __init__(self, core: NttCore, lanes: int) -> None:
        super().__init__(core.ring, lanes)
        self._core = core
        self.__doc__ = type(core).__doc__

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        wiring.connect(m, wiring.flipped(self.command), core.command)
        wiring.connect(m, core.passes, wiring.flipped(self.passes))
        geared(m, self.operands, core.operands)
        geared(m, core.results, self.results)
        return m


def with_lanes(core: NttCore, lanes: int) -> NttCore:
    """`core` behind ports of `lanes` coefficients. The narrower of the two sets the pace."""
    return core if core.lanes == lanes else _Geared(core, lanes)
