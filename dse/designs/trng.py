# amaranth: UnusedElaboratable=no
"""Wold and Tan's ring-oscillator source on its own."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from dse.designs.base import Design, parameter
from hdl.sampling.oscillators import RandomSource


@dataclass(frozen=True, kw_only=True)
class Trng(Design):
    """Raw random bits from ring oscillators. It cannot be simulated; its entropy is unmeasured."""

    name: ClassVar[str] = "trng"
    problem: ClassVar[Collection[str]] = ()
    has_loops: ClassVar[bool] = True

    rings: int = parameter(32, "free-running rings, each sampled by its own flip-flop")
    inverters: int = parameter(3, "inverters in a ring: an odd number")
    width: int = parameter(64, "bits gathered into a word; 64 fits newhope's random port")

    def __post_init__(self) -> None:
        RandomSource.check(self.rings, self.inverters, self.width)

    def circuit(self) -> RandomSource:
        return self.circuit_for("ecp5")

    def circuit_for(self, target: str) -> RandomSource:
        return RandomSource(target, self.rings, self.inverters, self.width)
