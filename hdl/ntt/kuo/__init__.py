"""The NTT of Kuo et al., "High performance post-quantum key exchange on FPGAs" (2017)."""

from hdl.ntt.baseline.core import BaselineCore
from hdl.ntt.baseline.program import Task
from hdl.ntt.kuo.engine import KuoEngine
from hdl.rings import Ring

__all__ = ["KuoEngine", "KuoNtt", "Task"]


class KuoNtt(BaselineCore):
    """Kuo et al.'s constant-geometry NTT, with separate passes for φ and for the order."""

    check = staticmethod(KuoEngine.check)

    def __init__(
        self, ring: Ring, butterflies: int = 4, reducer: str = "kred", reorder: bool = True
    ) -> None:
        super().__init__(KuoEngine(ring, butterflies, reducer, reorder, slots=2))
