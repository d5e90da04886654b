"""Lattice ECP5: synthesis by Yosys, then placement, routing and timing by nextpnr."""

import gzip
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.core.errors import BadInput, ToolError
from dse.designs.base import parameter
from dse.flows.base import NETLIST, Flow, NoFit, Subject, read_report, synthesise

SCRIPT = """\
read_rtlil circuit.il
synth_ecp5 -top top -json netlist.json
tee -q -o stat.json stat -json
"""

CAPACITY = {
    "25k": {"luts": 24288, "ffs": 24288, "dsps": 28, "brams": 56},
    "45k": {"luts": 43848, "ffs": 43848, "dsps": 72, "brams": 108},
    "85k": {"luts": 83640, "ffs": 83640, "dsps": 156, "brams": 208},
}
_PACKED = {"luts": "TRELLIS_COMB", "ffs": "TRELLIS_FF", "dsps": "MULT18X18D", "brams": "DP16KD"}
#: What each synthesised cell takes at least. Packing can only add to it.
_SYNTHESISED = {
    "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
    "ffs": {"TRELLIS_FF": 1},
    "dsps": {"MULT18X18D": 1},
    "brams": {"DP16KD": 1, "PDPW16KD": 1},
}


@dataclass(frozen=True, kw_only=True)
class Ecp5(Flow):
    name = "ecp5"
    columns = ("luts", "ffs", "dsps", "brams", "fmax_mhz", "fmax_min_mhz", "fmax_max_mhz")
    programs = ("yosys", "nextpnr-ecp5")

    device: str = parameter("85k", "the size of the part", choices=tuple(CAPACITY))
    speed: int = parameter(8, "its speed grade", choices=(6, 7, 8))
    frequency: float = parameter(200.0, "the clock that the router aims for, in MHz")
    seeds: tuple[int, ...] = parameter((1,), "one routing each; Fmax is their median")

    def __post_init__(self) -> None:
        if self.frequency <= 0:
            raise BadInput(f"frequency={self.frequency:g} must be above 0 MHz")
        if not self.seeds or not all(0 < seed < 2**31 for seed in self.seeds):
            raise BadInput("seeds must be one or more numbers from 1 to 2^31-1")
        object.__setattr__(self, "seeds", tuple(sorted(set(self.seeds))))

    def flags(self, seed: int, has_loops: bool = False) -> list[str]:
        return [
            *(f"--{self.device}", "--speed", str(self.speed), "--out-of-context"),
            *("--freq", f"{self.frequency:g}", "--timing-allow-fail", "--seed", str(seed)),
            *(["--ignore-loops"] if has_loops else []),
        ]

    def recipe(self) -> object:
        return [SCRIPT, [*map(self.flags, self.seeds)], [*map(tools.version, self.programs)]]

    def provenance(self) -> dict[str, str]:
        device = f"LFE5U-{self.device.removesuffix('k')}F-{self.speed}"
        return {"device": device, "seeds": " ".join(map(str, self.seeds))}

    def measure(self, subject: Subject) -> dict[str, Any]:
        synthesis = synthesise(subject, SCRIPT)
        self.check_fit(synthesis.values["cells"])
        routings = [self._route(subject, synthesis, seed).values for seed in self.seeds]
        clocks = [routing["fmax_mhz"] for routing in routings]
        return routings[0] | {
            "fmax_mhz": round(statistics.median(clocks), 2),
            "fmax_min_mhz": min(clocks),
            "fmax_max_mhz": max(clocks),
        }

    def check_fit(self, cells: Mapping[str, int]) -> None:
        for resource, available in CAPACITY[self.device].items():
            needed = sum(cells.get(kind, 0) * n for kind, n in _SYNTHESISED[resource].items())
            if needed > available:
                raise NoFit(f"needs {needed} {resource}, but the {self.device} has {available}")

    def _route(self, subject: Subject, synthesis: cache.Entry, seed: int) -> cache.Entry:
        flags = self.flags(seed, subject.design.has_loops)

        def compute(folder: Path) -> dict[str, Any]:
            netlist = folder / "netlist.json"
            netlist.write_bytes(gzip.decompress((synthesis.folder / NETLIST).read_bytes()))
            files = ["--json", netlist.name, "--report", "report.json", "-l", "nextpnr.log"]
            tools.run("nextpnr-ecp5", [*flags, "-q", *files], folder)
            netlist.unlink()
            return routed_figures(read_report(folder / "report.json"))

        return subject.step("route", [synthesis.key, flags, tools.version("nextpnr-ecp5")], compute)


def routed_figures(report: Mapping[str, Any]) -> dict[str, Any]:
    if not report["fmax"]:
        raise ToolError("nextpnr found no path from one register to another, so there is no Fmax")
    used = {figure: report["utilization"][cell]["used"] for figure, cell in _PACKED.items()}
    return used | {"fmax_mhz": round(min(c["achieved"] for c in report["fmax"].values()), 2)}


FLOW = Ecp5
