"""Switching activity: the mapped netlist runs the design's workload, and must get it right."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dse.core import cache, tools
from dse.core.errors import ToolError, WrongResult
from dse.core.netlist import TOP, StreamPort
from dse.designs.base import Design
from dse.flows.asic.library import INSTALL, Cell, Function
from dse.flows.asic.sta import Activity
from dse.sim import Phase, compiled

#: No further phase is simulated once those that count have moved this many words.
ENOUGH_WORDS = 50_000
_SIMULATOR = Path(__file__).with_name("gates.h")
# The slowest gate takes this many steps of simulated time.
_STEPS = 100
# A stream that the circuit does not have. Its one word a phase turns counting on or off.
_COUNTING = "toggle_counting"
# The bench driver, run in the folder that the first argument names.
_MAIN = """\
#include <unistd.h>
#define main run_bench
#include "driver.cpp"
#undef main
int main(int argc, char **argv) { return chdir(argv[1]) ? 1 : run_bench(argc, argv); }
"""


def recipe() -> object:
    source = _SIMULATOR.read_text(encoding="utf-8")
    return [hashlib.sha256(source.encode()).hexdigest()[:16], ENOUGH_WORDS, _STEPS]


def workload(design: Design) -> list[Phase]:
    """The start of the design's workload, up to the last phase that counts towards power."""
    phases, counted, words = [], 0, 0
    for phase in design.workload() or ():
        is_working = design.is_working(phase)
        phases.append(replace(phase, feed={**phase.feed, _COUNTING: [int(is_working)]}))
        if is_working:
            counted = len(phases)
            words += max(map(len, phases[-1].feed.values()))
        if words >= ENOUGH_WORDS:
            break
    return phases[:counted]


class Gates:
    """A mapped netlist as truth tables with delays, and flip-flops, on numbered nets."""

    def __init__(
        self, netlist: Mapping[str, Any], delays: Mapping[tuple[str, str, str], tuple[float, float]]
    ) -> None:
        models = dict(netlist["modules"])
        top = models.pop(TOP)
        self._ports = top["ports"]
        self._delays = delays
        self._step = max(max(pair) for pair in delays.values()) / _STEPS
        self._nets: dict[object, int] = {}
        self._gates: list[list[int]] = [[self._net("1"), 1, 0]]
        self._flops: list[list[int]] = []
        self._pins: dict[str, int] = {}
        cells = {kind: Cell.of(model) for kind, model in models.items()}
        for name, instance in top["cells"].items():
            cell = cells[instance["type"]]
            assert cell
            self._add(name, cell, instance["connections"])
        for name, port in self._ports.items():
            for index, bit in enumerate(port["bits"] if port["direction"] == "input" else ()):
                self._pins[f"{name}[{index}]" if len(port["bits"]) > 1 else name] = self._net(bit)

    def _net(self, name: object) -> int:
        return self._nets.setdefault(name, len(self._nets))

    def _add(self, name: str, cell: Cell, connections: Mapping[str, list[object]]) -> None:
        def net(pin: str) -> int:
            return self._net(connections[pin][0] if connections.get(pin) else (name, pin))

        def gate(output: str, function: Function) -> None:
            fields = [net(output), function.table, len(function.inputs)]
            for pin in function.inputs:
                cause = cell.clock_pins[0] if pin in cell.next_state else pin
                delays = self._delays.get((name, cause, output), (0, 0))
                fields += [net(pin), *(max(1, round(delay / self._step)) for delay in delays)]
            self._gates.append(fields)

        for pin, function in cell.outputs.items():
            gate(pin, function)
        for state, function in cell.next_state.items():
            gate(f"next {state}", function)
            self._flops.append([net(f"next {state}"), net(state)])
        self._pins |= {f"{name}/{p}": net(p) for p in connections if p not in cell.clock_pins}

    def simulate(
        self, folder: Path, ports: Sequence[StreamPort], phases: Sequence[Phase]
    ) -> dict[str, Activity]:
        """The activity of every input and pin, over the phases that count. Clocks are ideal."""
        wires = _wires(ports)
        (folder / "gates.txt").write_text(self._text(list(wires)), encoding="utf-8")
        streams = [*ports, StreamPort(_COUNTING, is_input=True, width=1, has_ready=False)]
        program = _build(wires, streams)
        try:
            compiled.drive([str(program), str(folder)], streams, phases)
        except WrongResult as error:
            raise WrongResult(f"in standard cells, after a reset, {error}") from None
        cycles, *counts = (folder / "toggles.txt").read_text(encoding="utf-8").splitlines()
        return {
            pin: Activity(*(int(count) / int(cycles) for count in counts[net].split()))
            for pin, net in self._pins.items()
        }

    def _text(self, wires: Sequence[str]) -> str:
        ports = [
            [int(port["direction"] == "input"), len(port["bits"]), *map(self._net, port["bits"])]
            for port in (self._ports[wire] for wire in wires)
        ]
        reset = self._net(self._ports["rst"]["bits"][0] if "rst" in self._ports else "no reset")
        rows = [[len(self._nets), reset, len(self._gates)], *self._gates]
        rows += [[len(self._flops)], *self._flops, *ports]
        return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def _wires(ports: Sequence[StreamPort]) -> dict[str, int]:
    """The width of each wire of these streams."""
    wires = {}
    for port in ports:
        wires |= {f"{port.name}_payload": port.width, f"{port.name}_valid": 1}
        wires |= {f"{port.name}_ready": 1} if port.has_ready else {}
    return wires


def _build(wires: Mapping[str, int], streams: Sequence[StreamPort]) -> Path:
    """The simulator for circuits with these ports. It reads the gates themselves when it starts."""

    def member(wire: str) -> str:
        return "p_" + wire.replace("_", "__")

    switch = f"{_COUNTING}_payload"
    members = {**wires, "clk": 1, switch: 1, f"{_COUNTING}_valid": 1}
    model = "\n".join(
        [
            _SIMULATOR.read_text(encoding="utf-8"),
            "namespace cxxrtl_design { struct p_top : Gates {",
            *(f"cxxrtl::value<{width}> {member(wire)};" for wire, width in members.items()),
            f"p_top() {{ load({{{', '.join(f'{member(wire)}.data' for wire in wires)}}}); }}",
            f"void step() {{ advance(p_clk.data[0], {member(switch)}.data[0]); }}",
            "}; }\n",
        ]
    )
    sources = {
        "main.cpp": _MAIN,
        "model.h": model,
        "ports.h": compiled.port_table(streams),
        "driver.cpp": compiled.DRIVER.read_text(encoding="utf-8"),
    }

    def compute(folder: Path) -> dict[str, Any]:
        compiler = compiled.find_compiler()
        if compiler is None:
            raise ToolError(f"the asic target needs a C++ compiler to count toggles; {INSTALL}")
        for name, text in sources.items():
            (folder / name).write_text(text, encoding="utf-8")
        tools.run(compiler, ["-std=c++17", "-O2", "-w", "main.cpp", "-o", "simulator"], folder)
        return {}

    entry = cache.step("gate-simulators", cache.digest(sources), compute, ["simulator"])
    return entry.folder / "simulator"
