"""Standard cells: mapping by Yosys and ABC, then delay and power by OpenSTA."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.designs.base import parameter
from dse.flows.asic import activity, library, mapping, sta
from dse.flows.base import NETLIST, Flow, Subject
from dse.sim.bench import bench_key
from hdl.errors import ParameterError

#: Energies closer than this are a tie: there are no wires, and no clock tree.
ENERGY_TIE = 0.2

_POWER_COLUMNS = ("power_mw", "energy_nj", "energy_pj_per_cycle", "glitch_share", "idle_power_mw")


@dataclass(frozen=True, kw_only=True)
class Asic(Flow):
    name = "asic"
    columns = (
        *("nand2", "ffs", "area", "delay_ns", "fmax_mhz"),
        *_POWER_COLUMNS,
        *("library", "opensta"),
    )
    uses_bench = True

    liberty: str = parameter(library.DEFAULT, "the Liberty file of the cell library")

    def recipe(self) -> object:
        scripts = [mapping.SCRIPTS, sta.SCRIPTS, activity.recipe()]
        return [scripts, tools.version("yosys"), library.checksum(self.liberty)]

    def provenance(self) -> dict[str, str]:
        return {"device": Path(self.liberty).stem}

    def measure(self, subject: Subject) -> dict[str, Any]:
        if subject.design.has_loops:
            raise ParameterError("a combinational loop has no delay to measure; use an FPGA target")
        liberty = library.locate(self.liberty)
        opensta = sta.version()
        mapped = mapping.synthesise(subject, liberty)
        timed = subject.step(
            "timing",
            [mapped.key, sta.SCRIPTS, opensta],
            lambda folder: sta.time(folder, liberty, mapped),
            [sta.DELAYS],
        )
        delay_ns = timed.values["delay_ns"]
        return {
            **{column: mapped.values[column] for column in ("nand2", "ffs", "library")},
            "area": mapped.values["nand2"],
            "delay_ns": delay_ns,
            "fmax_mhz": round(1000 / delay_ns, 2),
            **_power(subject, liberty, mapped, timed),
            "opensta": opensta,
        }


def _power(
    subject: Subject, liberty: Path, mapped: cache.Entry, timed: cache.Entry
) -> dict[str, Any]:
    """Power at the fastest clock. A circuit that cannot be simulated gets none."""
    phases = activity.workload(subject.design) if subject.verify_key else []
    if not phases:
        return dict.fromkeys(_POWER_COLUMNS)
    delay_ns = timed.values["delay_ns"]

    def compute(folder: Path) -> dict[str, Any]:
        netlist = json.loads(gzip.decompress((mapped.folder / NETLIST).read_bytes()))
        gates = activity.Gates(netlist, sta.read_delays(timed.folder / sta.DELAYS))
        pins = gates.simulate(folder, subject.netlist.ports, phases)
        return sta.power(folder, liberty, mapped, delay_ns, pins)

    inputs = [timed.key, activity.recipe(), bench_key(phases)]
    milliwatts = subject.step("power", inputs, compute).values
    picojoules = milliwatts["working"] * delay_ns
    cycles = subject.figures.get("cycles")
    figures = {
        "power_mw": milliwatts["working"],
        "energy_nj": cycles and picojoules * cycles / 1000,
        "energy_pj_per_cycle": picojoules,
        "glitch_share": round(1 - milliwatts["settled"] / milliwatts["working"], 3),
        "idle_power_mw": milliwatts["idle"],
    }
    return {name: value and float(f"{value:.5g}") for name, value in figures.items()}


FLOW = Asic
