"""Delays from OpenSTA, with an ideal clock and no wires."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dse.core import tools
from dse.core.errors import ToolError
from dse.core.netlist import TOP
from dse.flows.asic import files
from dse.flows.asic.mapping import VERILOG
from dse.flows.base import Synthesis

DELAYS = "delays.sdf"
_PROBE_PERIOD_NS = 1000

# No name of a user's enters this script, so none is run as Tcl.
SCRIPT = f"""\
foreach file [lsort [glob *.lib]] {{ read_liberty $file }}
read_verilog {VERILOG}
read_verilog timed.v
link_design timed
set_cmd_units -time ns
create_clock -name clock -period {_PROBE_PERIOD_NS} [get_ports clock]
report_checks -path_delay max -digits 3
write_sdf -digits 4 -divider / {DELAYS}
puts "slack [worst_slack -max]"
"""


def version() -> str:
    if not shutil.which("sta"):
        raise ToolError(f"the asic target needs OpenSTA (`sta`), which is missing; {files.INSTALL}")
    with tempfile.TemporaryDirectory() as folder:
        return tools.run("sta", ["-version"], Path(folder)).strip()


def between_registers(ports: Mapping[str, Any], clock: str | None, flop: Mapping[str, Any]) -> str:
    """Verilog for the module `timed`: the circuit, with a flip-flop outside each bit of a port."""
    wires, cells, connections = [], [], [f".\\{clock} (clock)"] if clock else []
    ties = (f".{pin}(1'b{level})" for pin, level in flop["ties"].items())
    shared = ", ".join([f".{flop['clock']}(clock)", *ties])
    for index, (name, port) in enumerate(ports.items()):
        if name == clock:
            continue
        bits = [f"w{index}_{bit}" for bit in reversed(range(len(port["bits"])))]
        pin = flop["output" if port["direction"] == "input" else "data"]
        wires += [f"wire {bit};" for bit in bits]
        cells += [f"{flop['cell']} r{bit} ({shared}, .{pin}({bit}));" for bit in bits]
        connections.append(f".\\{name} ({{{', '.join(bits)}}})")
    core = f"{TOP} core ({', '.join(connections)});"
    return "\n".join(["module timed(clock);", "input clock;", *wires, *cells, core, "endmodule\n"])


def time(folder: Path, liberty: str, mapped: Synthesis, wrapper: str) -> dict[str, Any]:
    """The shortest clock period of `between_registers`. It also writes `DELAYS`."""
    placed = files.place(files.read(liberty), folder)
    shutil.copyfile(mapped.entry.folder / VERILOG, folder / VERILOG)
    (folder / "timed.v").write_text(wrapper, encoding="utf-8")
    (folder / "time.tcl").write_text(SCRIPT, encoding="utf-8")
    log = tools.run("sta", ["-no_init", "-no_splash", "-exit", "time.tcl"], folder)
    (folder / "sta.log").write_text(log, encoding="utf-8")
    for name in placed:
        (folder / name).unlink()
    # It exits with 0 after an error, and may carry on.
    errors = re.findall(r"^Error.*", log, re.MULTILINE)
    slack = re.search(r"^slack (\S+)$", log, re.MULTILINE)
    if errors or not slack:
        raise ToolError(f"OpenSTA failed: {errors[0] if errors else 'it gave no figures'}")
    if float(slack[1]) >= _PROBE_PERIOD_NS:
        raise ToolError("OpenSTA found no path from one register to another, so there is no delay")
    return {"delay_ns": round(_PROBE_PERIOD_NS - float(slack[1]), 3)}


def read_delays(sdf: Path) -> dict[tuple[str, str, str], tuple[float, float]]:
    """(instance, input pin, output pin) → the delays of a falling and of a rising output."""
    delays = {}
    for block in sdf.read_text(encoding="utf-8").split("(INSTANCE core/")[1:]:
        instance, block = block[: block.index(")")], block.partition("(INSTANCE ")[0]
        for source, target, values in re.findall(r"\(IOPATH (\S+|\([^)]*\)) (\S+) (.*)", block):
            slowest = [float(value) for value in re.findall(r":([-+.\de]+)\)", values)]
            delays[instance, source.strip("()").split()[-1], target] = (slowest[-1], slowest[0])
    return delays
