"""What a sweep has left to do, found without building any circuit."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.results.row import Row
from dse.sweep.plan import Sweep

#: Seconds of one core for a point: a fixed part, and a part for each LUT and flip-flop. They are
#: rounded from the shipped sweeps, on the machine of docs/benchmarks.md.
_SECONDS = {"ecp5": (8, 0.01), "xc7": (10, 0.003), "asic": (10, 0.0)}
_USUAL_CELLS = 3000


@dataclass(frozen=True)
class Totals:
    invalid: int
    #: Points that have a row. One that turns out to be outdated will be measured again.
    measured: int
    left: int
    seconds: float

    @classmethod
    def of(cls, sweep: Sweep, known: Sequence[Row], alike: Sequence[Row], workers: int) -> "Totals":
        """A point is taken to be as large as its family's median row in `alike`."""
        have = {row.identity for row in known if not row.status.is_failure}
        valid = [point for point in sweep.points if point.design]
        left = [point for point in valid if point.identity not in have]
        cells = {
            family: _median_cells(family, alike) for family in {point.family for point in left}
        }
        costs = ((*_SECONDS.get(p.flow.name, _SECONDS["ecp5"]), cells[p.family]) for p in left)
        seconds = sum(fixed + each * size for fixed, each, size in costs)
        at_once = max(min(workers, len(left)), 1)
        return cls(len(sweep) - len(valid), len(valid) - len(left), len(left), seconds / at_once)

    def __str__(self) -> str:
        minutes = max(round(self.seconds / 60), 1)
        time = (
            f"{minutes / 60:.1f} hours"
            if minutes > 120
            else f"{minutes} minute{'s' * (minutes > 1)}"
        )
        return (
            f"{self.measured + self.left} valid, {self.invalid} invalid, {self.measured} already "
            f"measured, {self.left} left" + f", for roughly {time}" * bool(self.left)
        )


def _median_cells(family: str, rows: Sequence[Row]) -> float:
    counts = (
        [row.figures.get(kind) for kind in ("luts", "ffs")] for row in rows if row.design == family
    )
    sizes = sorted(a + b for a, b in counts if isinstance(a, int) and isinstance(b, int))
    return sizes[len(sizes) // 2] if sizes else _USUAL_CELLS
