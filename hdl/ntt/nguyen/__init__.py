"""The NTT of Nguyen, Dang and Gaj, "A high-level synthesis approach..." (2019), in RTL."""

from hdl.ntt.baseline.core import BaselineCore
from hdl.ntt.nguyen.engine import NguyenEngine
from hdl.rings import Ring

__all__ = ["NguyenNtt"]


class NguyenNtt(BaselineCore):
    """Nguyen et al.'s 2×2 butterfly block, which takes two layers a pass and works in place."""

    check = staticmethod(NguyenEngine.check)

    def __init__(
        self, ring: Ring, butterflies: int = 4, reducer: str = "kred", reorder: bool = False
    ) -> None:
        self.check(ring, butterflies=butterflies, reducer=reducer, reorder=reorder)
        super().__init__(NguyenEngine(ring, reorder))
