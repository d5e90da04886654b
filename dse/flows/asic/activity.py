"""Switching activity: the mapped netlist runs the design's workload, with its gates' delays."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dse.core import cache, compiler
from dse.core.errors import ToolError
from dse.core.netlist import CORE_PORT, TOP, StreamPort
from dse.designs import Design
from dse.flows.asic.library import FLIP_FLOP, Cell, Function
from dse.flows.asic.power import Net
from dse.sim import Phase, driver
from dse.sim.gates.ports import HEADERS, port_numbers

#: No further phase is simulated once those that count have moved this many words.
ENOUGH_WORDS = 50_000
_SIMULATOR = Path(__file__).with_name("toggles.cpp")
# The slowest gate takes this many steps of simulated time.
_STEPS = 100
# A stream that the circuit does not have. Its one word a phase turns counting on or off.
_COUNTING = "toggle_counting"
_WIRE = Cell({"Y": Function(("A",), 0b10)}, {}, ())
_HARNESS_CELLS = {
    "$_NOT_": Cell({"Y": Function(("A",), 0b01)}, {}, ()),
    "$_AND_": Cell({"Y": Function(("A", "B"), 0b1000)}, {}, ()),
    FLIP_FLOP: Cell({"Q": Function(("$0",), 0b10)}, {"$0": Function(("D",), 0b10)}, ("C",)),
}


@dataclass(frozen=True)
class Activity:
    """Each net's changes a cycle: all of them, and those that lasted until the next clock edge."""

    toggles: dict[Net, float]
    settled: dict[Net, float]


def recipe() -> object:
    return [cache.checksum(_SIMULATOR), ENOUGH_WORDS, _STEPS]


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
        self,
        netlist: Mapping[str, Any],
        delays: Mapping[tuple[str, str, str], tuple[float, float]],
        harness: Mapping[str, Any] | None = None,
    ) -> None:
        models = dict(netlist["modules"])
        top = models.pop(TOP)
        self._ports = top["ports"]
        self._delays = delays
        self._step = max(max(pair) for pair in delays.values()) / _STEPS
        self._nets: dict[object, int] = {}
        self._gates: list[list[int]] = [[self._net("1"), 1, 0, 0]]
        self._flops: list[list[int]] = []
        cells = {kind: Cell.of(model) for kind, model in models.items()}
        for name, instance in top["cells"].items():
            cell = cells[instance["type"]]
            assert cell
            self._add(name, cell, instance["connections"])
        if harness:
            self._add_harness(harness)

    def _add_harness(self, harness: Mapping[str, Any]) -> None:
        """Its nets are not numbered as the netlist's are, so their toggles cost nothing."""

        def outer(bits: Sequence[Net]) -> list[object]:
            return [("harness", bit) if isinstance(bit, int) else bit for bit in bits]

        for name, part in harness["cells"].items():
            if part["type"] in _HARNESS_CELLS:
                pins = {pin: outer(bits) for pin, bits in part["connections"].items()}
                self._add(name, _HARNESS_CELLS[part["type"]], pins)
            elif part["type"] != "$scopeinfo":
                raise ToolError("on asic, an adapter may hold only logic and rising-edge registers")
        core, self._ports = self._ports, {}
        for name, port in harness["ports"].items():
            bits = outer(port["bits"])
            if CORE_PORT not in name:
                self._ports[name] = {"bits": bits}
                continue
            inner = core[name.rpartition(CORE_PORT)[2]]["bits"]
            ends = (bits, inner) if port["direction"] == "output" else (inner, bits)
            for source, sink in zip(*ends, strict=True):
                self._add(name, _WIRE, {"A": [source], "Y": [sink]})

    def _net(self, name: object) -> int:
        return self._nets.setdefault(name, len(self._nets))

    def _add(self, name: str, cell: Cell, connections: Mapping[str, list[object]]) -> None:
        def net(pin: str) -> int:
            return self._net(connections[pin][0] if connections.get(pin) else (name, pin))

        def gate(output: str, function: Function) -> None:
            fields = [
                net(output),
                function.table & 0xFFFFFFFF,
                function.table >> 32,
                len(function.inputs),
            ]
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

    def simulate(
        self, folder: Path, ports: Sequence[StreamPort], phases: Sequence[Phase]
    ) -> Activity:
        """The activity over the phases that count. It leaves out the clock, which is ideal."""
        streams = [StreamPort(_COUNTING, is_input=True, width=1, has_ready=False), *ports]
        table, counts = folder / "gates.bin", folder / "toggles.txt"
        table.write_bytes(array("I", self._numbers(streams)))
        driver.drive([compiler.program(_SIMULATOR, *HEADERS), table, counts], streams, phases)
        cycles, *lines = counts.read_text(encoding="utf-8").splitlines()
        rates = [[int(count) / int(cycles) for count in line.split()] for line in lines]
        wires: dict[Net, list[float]] = {
            net: rates[number] for net, number in self._nets.items() if isinstance(net, int)
        }
        return Activity(*({net: rate[kind] for net, rate in wires.items()} for kind in (0, 1)))

    def _numbers(self, streams: Sequence[StreamPort]) -> list[int]:
        def nets(wire: str) -> list[int]:
            return [*map(self._net, self._ports[wire]["bits"] if wire in self._ports else [wire])]

        controls, ports = [*nets("rst"), *nets(f"{_COUNTING}_payload")], port_numbers(streams, nets)
        rows = [[len(self._nets), *controls, len(self._gates)], *self._gates]
        return [n for row in (*rows, [len(self._flops)], *self._flops, ports) for n in row]
