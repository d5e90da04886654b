"""Delay and power from OpenSTA, with an ideal clock and no wires."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.core.errors import ToolError
from dse.core.netlist import TOP
from dse.flows.asic.library import INSTALL
from dse.flows.asic.mapping import LIBERTY, VERILOG

DELAYS = "delays.sdf"
_PROBE_PERIOD_NS = 1000

# Names and numbers reach these scripts through files, so that nothing in them is run as Tcl.
_LOAD = f"""\
proc lines_of {{name}} {{
  set file [open $name]; set text [read -nonewline $file]; close $file
  return [split $text "\\n"]
}}
lassign [lines_of clock.txt] clock period
read_liberty {LIBERTY}
read_verilog {VERILOG}
link_design {TOP}
set_cmd_units -time ns
create_clock -name clock -period $period [get_ports $clock]
"""
SCRIPTS = {
    "time.tcl": f"""{_LOAD}\
report_checks -path_delay max -digits 3
write_sdf -digits 4 {DELAYS}
puts "figure slack [worst_slack -max]"
""",
    # A pin or an input left unset would get OpenSTA's default activity, so all are set.
    # In OpenSTA 2.0, `set_power_activity -pins` always fails, but the procedure behind it works.
    # It is tried only once, since each failure takes longer than the last.
    "power.tcl": f"""{_LOAD}\
set is_broken [catch {{set_power_activity -pins [lindex [get_pins */*] 0] -activity 0}}]
foreach pin [get_pins */*] {{ set pins([get_full_name $pin]) $pin }}
foreach port [all_inputs] {{ set ports([get_full_name $port]) $port }}
set activities [lines_of activity.txt]
foreach {{case column}} {{working 2 settled 3 idle 4}} {{
  foreach line $activities {{
    lassign [split $line] name duty
    set toggles [lindex [split $line] $column]
    if {{[info exists ports($name)]}} {{
      set_power_activity -input_ports $ports($name) -activity $toggles -duty $duty
    }} elseif {{$is_broken}} {{
      sta::set_power_pin_activity $pins($name) $toggles $duty
    }} else {{
      set_power_activity -pins $pins($name) -activity $toggles -duty $duty
    }}
  }}
  report_power -digits 4
  puts "figure $case [lindex [sta::design_power [sta::cmd_corner]] 3]"
}}
""",
}


@dataclass(frozen=True)
class Activity:
    """What a pin did in simulation."""

    #: The share of cycles that it ended high.
    duty: float
    #: Changes a cycle: all of them, and only those that lasted until the next clock edge.
    toggles: float
    settled_toggles: float


def version() -> str:
    if not shutil.which("sta"):
        raise ToolError(f"the asic target needs OpenSTA (`sta`), which is missing; {INSTALL}")
    with tempfile.TemporaryDirectory() as folder:
        return tools.run("sta", ["-version"], Path(folder)).strip()


def time(folder: Path, liberty: Path, mapped: cache.Entry) -> dict[str, Any]:
    """The shortest clock period, over paths from register to register. It also writes `DELAYS`."""
    slack = _run("time.tcl", folder, liberty, mapped, _PROBE_PERIOD_NS, ["slack"])["slack"]
    if slack >= _PROBE_PERIOD_NS:
        raise ToolError("OpenSTA found no path from one register to another, so there is no delay")
    return {"delay_ns": round(_PROBE_PERIOD_NS - slack, 3)}


def power(
    folder: Path, liberty: Path, mapped: cache.Entry, period_ns: float, pins: Mapping[str, Activity]
) -> dict[str, float]:
    """Milliwatts: `working`, `settled` (without glitches) and `idle` (only the clock moves)."""
    lines = (f"{pin} {a.duty:g} {a.toggles:g} {a.settled_toggles:g} 0\n" for pin, a in pins.items())
    (folder / "activity.txt").write_text("".join(lines), encoding="utf-8")
    watts = _run("power.tcl", folder, liberty, mapped, period_ns, ["working", "settled", "idle"])
    if not watts["working"] > 0:
        raise ToolError("OpenSTA reports no power; does the Liberty file have power tables?")
    return {case: 1000 * value for case, value in watts.items()}


def read_delays(sdf: Path) -> dict[tuple[str, str, str], tuple[float, float]]:
    """(instance, input pin, output pin) → the delays of a falling and of a rising output."""
    delays = {}
    for block in sdf.read_text(encoding="utf-8").split("(INSTANCE ")[1:]:
        instance = block[: block.index(")")]
        for source, target, values in re.findall(r"\(IOPATH (\S+|\([^)]*\)) (\S+) (.*)", block):
            slowest = [float(value) for value in re.findall(r":([-+.\de]+)\)", values)]
            delays[instance, source.strip("()").split()[-1], target] = (slowest[-1], slowest[0])
    return delays


def _run(
    script: str, folder: Path, liberty: Path, mapped: cache.Entry, period: float, names: list[str]
) -> dict[str, float]:
    shutil.copyfile(liberty, folder / LIBERTY)
    shutil.copyfile(mapped.folder / VERILOG, folder / VERILOG)
    (folder / "clock.txt").write_text(f"{mapped.values['clock']}\n{period}\n", encoding="utf-8")
    (folder / script).write_text(SCRIPTS[script], encoding="utf-8")
    log = tools.run("sta", ["-no_init", "-no_splash", "-exit", script], folder)
    (folder / "sta.log").write_text(log, encoding="utf-8")
    (folder / LIBERTY).unlink()
    figures = dict(re.findall(r"^figure (\w+) (\S+)$", log, re.MULTILINE))
    # It exits with 0 after an error, and may carry on.
    errors = re.findall(r"^Error.*", log, re.MULTILINE)
    if errors or sorted(figures) != sorted(names):
        raise ToolError(f"OpenSTA failed: {errors[0] if errors else 'it gave no figures'}")
    return {name: float(value) for name, value in figures.items()}
