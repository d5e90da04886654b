"""What is known of the very circuit that is being exported."""

from dataclasses import dataclass
from pathlib import Path

from dse import flows
from dse.core import cache
from dse.designs import Design
from dse.sim.bench import bench_key
from dse.sweep.memo import Memo
from dse.sweep.point import Point
from dse.sweep.rows import MEASURED, Row, identity
from dse.verify.rtl import check_rtl


@dataclass(frozen=True)
class Evidence:
    #: `cycles` and the family's other counts. None if the circuit has no bench.
    cycles: dict[str, int] | None
    #: A row for each target and set of options on which the circuit has been measured.
    rows: list[Row]


def gather(design: Design, results: str | Path | None) -> Evidence:
    """Raises `WrongResult` if the circuit fails its bench. It starts no synthesis."""
    from dse.analysis.pick import read_rows

    points = [Point.of(design, flows.create(target)) for target in flows.targets()]
    memo = Memo()
    remembered = (outcome.row for outcome in map(memo.recall, points) if outcome and outcome.row)
    rows = [
        row
        for row in (*read_rows(results), *remembered)
        if row["design"] == design.name and row["status"] in MEASURED
    ]

    cycles = None
    if (bench := design.bench()) is None:
        rows = [row for row in rows if identity(row)[:2] == points[0].identity[:2]]
    else:
        netlist = design.netlist()
        key = cache.digest(netlist.key, bench_key(bench))
        # The key knows a circuit under any of its names, and tells it from its earlier versions.
        rows = [row for row in rows if row.get("verify_key") == f"v{key}"]
        # A matching row shows that the bench has passed, which can save minutes of simulation.
        counts = rows[0] if rows else design.figures(check_rtl(design, netlist, key).trace)
        cycles = {
            name: int(count)
            for name, count in counts.items()
            if name.startswith("cycles") and name not in design.parameters() and count is not None
        }
    return Evidence(cycles, list({identity(row)[2:]: row for row in rows}.values()))
