"""Maps a circuit onto a cell library, for least area."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.core.errors import ToolError
from dse.core.netlist import FLATTEN, TOP
from dse.flows.asic import files, library
from dse.flows.base import NETLIST, NoFit, Subject, write_netlist

VERILOG = "mapped.v"
#: A cell library has no RAM. Up to this many bits are built from flip-flops.
MAX_RAM_BITS = 4096

SCRIPTS = {
    "memories.ys": f"""\
read_rtlil circuit.il
hierarchy -check -top {TOP}; proc; {FLATTEN}; memory_collect
json -o memories.json t:$mem_v2
""",
    # An asynchronous set or reset becomes one that acts at the clock, and a gate on the output.
    "models.ys": """\
read_liberty -ignore_miss_func -ignore_miss_dir -ignore_miss_data_latch -ignore_buses FILES
async2sync t:$_DFF_???_ t:$_DFFSR_*
dffunmap t:$_SDFF_*
aigmap t:$_MUX_ t:$_ANDNOT_ t:$_ORNOT_
write_json models.json
""",
    # Standard cells have no value at power-up, so synthesis may not rely on one. A RAM's
    # flip-flops are made during `synth`, and lose theirs after it.
    "synth.ys": f"""\
logger -werror "Driver-driver|multiple conflicting drivers"
read_rtlil circuit.il
hierarchy -top {TOP}; proc; setattr -unset init
synth -flatten -noabc -top {TOP}; setattr -unset init
dfflegalize -cell {library.FLIP_FLOP} x -cell $_DFF_P??_ x -cell $_DFFSR_P??_ x
dfflibmap LIBRARIES
abc LIBRARIES -constr drive.abc -script map.abc
{FLATTEN}
setundef -zero; splitnets; opt_clean -purge
rename -enumerate -pattern g% c:*
write_verilog -noattr -noexpr -simple-lhs {VERILOG}
json -o top.json {TOP}
""",
    "map.abc": "strash\ndch\namap -m\ntopo\nbuffer -p -N 10\nupsize\ndnsize\n",
}


def synthesise(subject: Subject, liberty: str) -> cache.Entry:
    """The entry's folder holds `VERILOG`, and `NETLIST` with a model of each cell that it uses."""

    def compute(folder: Path) -> dict[str, Any]:
        texts = files.read(liberty)
        name, placed = files.name_of(texts), files.place(texts, folder)
        (folder / "circuit.il").write_text(subject.netlist.rtlil, encoding="utf-8")
        for file, script in SCRIPTS.items():
            script = script.replace("LIBRARIES", " ".join(f"-liberty {each}" for each in placed))
            (folder / file).write_text(script.replace("FILES", " ".join(placed)), encoding="utf-8")
        if re.search(r"^\s*memory ", subject.netlist.rtlil, re.MULTILINE):
            tools.run("yosys", ["-q", "-s", "memories.ys"], folder)
            _check_memories(tools.read_report(folder / "memories.json"))
        tools.run("yosys", ["-q", "-s", "models.ys"], folder)
        models = tools.read_report(folder / "models.json")["modules"]
        nand2_area, _ = library.smallest(models, "two-input NAND")
        _, inverter = library.smallest(models, "inverter")
        # ABC sees flip-flop outputs as inputs, and buffers those only if it knows what drives them.
        (folder / "drive.abc").write_text(f"set_driving_cell {inverter}\n", encoding="utf-8")
        tools.run("yosys", ["-q", "-l", "yosys.log", "-s", "synth.ys"], folder)
        top = tools.read_report(folder / "top.json")["modules"][TOP]
        for file in (*placed, "models.json", "top.json"):
            (folder / file).unlink()

        used = Counter(instance["type"] for instance in top["cells"].values())
        cells = {kind: library.Cell.of(models[kind]) for kind in used if kind in models}
        if strangers := sorted(kind for kind in used if not cells.get(kind)):
            raise ToolError(f"the asic flow has no model of the cells {', '.join(strangers)}")
        for instance in top["cells"].values():
            ports = models[instance["type"]]["ports"]
            instance["port_directions"] = {pin: port["direction"] for pin, port in ports.items()}
        # Even a circuit with no flip-flop is timed between two of the library's.
        flop = library.plainest_flip_flop(models)
        write_netlist(folder, {"modules": {**{kind: models[kind] for kind in used}, TOP: top}})
        area = sum(float(models[kind]["attributes"]["area"]) * n for kind, n in used.items())
        clocked = {
            kind: cell.clock_pins for kind, cell in cells.items() if cell and cell.clock_pins
        }
        clock_nets = {
            instance["connections"][pin][0]
            for instance in top["cells"].values()
            for pin in clocked.get(instance["type"], ())
        }
        return {
            "library": name,
            "nand2": round(area / nand2_area, 1),
            "ffs": sum(used[kind] for kind in clocked),
            "clock": _clock_port(top["ports"], clock_nets),
            "flip_flop": flop,
            "cells": dict(used),
        }

    inputs = [subject.netlist.key, SCRIPTS, tools.version("yosys"), files.checksum(liberty)]
    return subject.step("synthesis", inputs, compute, [NETLIST, VERILOG])


def _check_memories(design: dict[str, Any]) -> None:
    memories = [cell for module in design["modules"].values() for cell in module["cells"].values()]
    shapes = [
        [int(cell["parameters"][key], 2) for key in ("WR_PORTS", "SIZE", "WIDTH")]
        for cell in memories
    ]
    bits = sum(size * width for write_ports, size, width in shapes if write_ports)
    if excess := ram_excess(bits):
        raise NoFit(excess)


def ram_bits(rtlil: str) -> int:
    """The bits of the memories that are written to, as Amaranth declares them."""
    total = 0
    for module in rtlil.split("\nmodule "):
        written = re.findall(r'cell \$memwr_v2 \S+\s+parameter \\MEMID "\\?(\S+)"', module)
        declared = re.findall(r"memory width (\d+) size (\d+) (\S+)", module)
        total += sum(int(width) * int(size) for width, size, name in declared if name in written)
    return total


def ram_excess(bits: int) -> str:
    if bits <= MAX_RAM_BITS:
        return ""
    return (
        f"holds {bits} bits of RAM, and a cell library has none (up to {MAX_RAM_BITS} become "
        "flip-flops); measure its arithmetic unit, or use an FPGA target"
    )


def _clock_port(ports: dict[str, Any], clock_nets: set[int]) -> str | None:
    if not clock_nets:
        return None
    for name, port in ports.items():
        if port["direction"] == "input" and set(port["bits"]) == clock_nets:
            return name
    raise ToolError("the asic flow needs flip-flops that all take the rising edge of one input")
