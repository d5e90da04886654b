"""Cell behaviour from Yosys's own simulation models, which it first reduces to simple gates."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from dse.core import tools
from dse.core.errors import ToolError
from dse.sim.gates.cell import Cell, Model, number
from dse.sim.gates.table import MAX_INPUTS, NOISE, ONE, ZERO, Nets, NoModel

#: A cell's type and parameters, which together decide its behaviour.
Variant = tuple[str, tuple[tuple[str, str], ...]]
#: A net of a model, or one of the constants 0, 1, x and z.
Bit = int | str

# An asynchronous reset becomes one that acts at the clock, and a gate on the output.
_LOWER = """\
hierarchy -check -top probe
json -o probe.json probe
delete probe
proc -norom
flatten -wb
opt_expr -keepdc; opt_clean
memory_collect
async2sync t:$adff t:$aldff t:$dffsr
dffunmap
techmap t:* t:$mul %d t:$mem_v2 %d
opt_clean
write_json models.json
"""
#: Each gate's input pins, and its function on whole truth tables.
_GATES = {
    "$_BUF_": ("A", lambda a: a),
    "$_NOT_": ("A", lambda a: ~a),
    "$_AND_": ("AB", lambda a, b: a & b),
    "$_OR_": ("AB", lambda a, b: a | b),
    "$_XOR_": ("AB", lambda a, b: a ^ b),
    "$_XNOR_": ("AB", lambda a, b: ~(a ^ b)),
    "$_MUX_": ("ABS", lambda a, b, s: a & ~s | b & s),
}
_STORAGE = re.compile(r"\$_(DFF|DLATCH)_([PN])_")
CONSTANTS: Mapping[Bit, int] = {"0": ZERO, "1": ONE, "x": NOISE, "z": NOISE}


def variant(cell: Mapping[str, Any]) -> Variant:
    return cell["type"], tuple(sorted(cell["parameters"].items()))


def elaborate(variants: Collection[Variant], reading: str, folder: Path) -> dict[Variant, Model]:
    """A model of each variant, from the library that the Yosys command `reading` loads."""
    if not variants:
        return {}
    instances = (
        f"\\{kind} {_overrides(parameters)} c{index} ();\n"
        for index, (kind, parameters) in enumerate(variants)
    )
    probe = f"module probe;\n{''.join(instances)}endmodule\n"
    (folder / "probe.v").write_text(probe, encoding="utf-8")
    (folder / "models.ys").write_text(f"{reading}\nread_verilog probe.v\n{_LOWER}")
    try:
        tools.run("yosys", ["-q", "-s", "models.ys"], folder)
    except ToolError as error:
        if missing := re.search(r"Module `\\(\S+)' referenced", str(error)):
            raise NoModel(f"the cell {missing[1]}") from None
        raise
    derived = tools.read_report(folder / "probe.json")["modules"]["probe"]["cells"]
    modules = tools.read_report(folder / "models.json")["modules"]
    (folder / "models.json").unlink()
    return {
        chosen: GateModel(chosen[0], modules[derived[f"c{index}"]["type"]])
        for index, chosen in enumerate(variants)
    }


def _overrides(parameters: tuple[tuple[str, str], ...]) -> str:
    def literal(value: str) -> str:
        is_number = re.fullmatch("[01xz]+", value)
        text = value.removesuffix(" ").encode() or b"\0"
        return f"{len(value)}'b{value}" if is_number else f"{8 * len(text)}'h{text.hex()}"

    listed = ", ".join(f".\\{name} ({literal(value)})" for name, value in parameters)
    return listed and f"#({listed})"


class GateModel:
    """A module of gates, with each cone of up to six inputs folded into one truth table."""

    def __init__(self, kind: str, module: Mapping[str, Any]) -> None:
        if "blackbox" in module["attributes"]:
            raise NoModel(f"the cell {kind}")
        self._kind, self._ports = kind, module["ports"]
        parts = [part for part in module["cells"].values() if part["type"] != "$scopeinfo"]
        self._others = [part for part in parts if part["type"] not in _GATES]
        self._initial = {
            bit: level == "1"
            for net in module["netnames"].values()
            for bit, level in zip(
                net["bits"], net["attributes"].get("init", "")[::-1], strict=False
            )
        }
        self._cones: dict[Bit, tuple[tuple[Bit, ...], int]] = {"0": ((), 0), "1": ((), 1)}
        gates = {part["connections"]["Y"][0]: part for part in parts if part["type"] in _GATES}
        pins = {y: [g["connections"][p][0] for p in _GATES[g["type"]][0]] for y, g in gates.items()}
        try:
            order = [bit for bit in TopologicalSorter(pins).static_order() if bit in gates]
        except CycleError:
            raise NoModel(f"{kind} in this mode, which has a combinational loop") from None
        for bit in order:
            self._cones[bit] = self._cone(gates[bit]["type"], pins[bit])
        wanted = {bit for bits in self._read_bits() for bit in bits}
        for bit in reversed(order):
            wanted.update(self._cones[bit][0] if bit in wanted else ())
        self._luts = [bit for bit in order if bit in wanted]
        self._stored = [bit for part in self._others for bit in _bits(part, "output")]

    def _read_bits(self) -> Iterator[list[Bit]]:
        yield from (port["bits"] for port in self._ports.values() if port["direction"] == "output")
        yield from (_bits(part, "input") for part in self._others)

    def _cone(self, gate: str, pins: list[Bit]) -> tuple[tuple[Bit, ...], int]:
        operands = [self._cones.get(pin, ((pin,), 0b10)) for pin in pins]
        while len(leaves := [*dict.fromkeys(x for cone, _ in operands for x in cone)]) > MAX_INPUTS:
            widest = max(range(len(pins)), key=lambda at: len(operands[at][0]))
            operands[widest] = ((pins[widest],), 0b10)
        tables = (
            _spread(truth, tuple(map(leaves.index, cone)), len(leaves)) for cone, truth in operands
        )
        return tuple(leaves), _GATES[gate][1](*tables) % (1 << (1 << len(leaves)))

    def __call__(self, cell: Cell) -> None:
        table = cell.table
        nets = dict(CONSTANTS) | {bit: table.net() for bit in self._stored}
        for name, port in self._ports.items():
            if port["direction"] == "input":
                nets.update(zip(port["bits"], cell.bus(name, len(port["bits"])), strict=True))

        def of(bits: Collection[Bit]) -> list[int]:
            return [nets.get(bit, NOISE) for bit in bits]

        for bit in self._luts:
            leaves, truth = self._cones[bit]
            nets[bit] = table.lut(of(leaves), truth)
        for part in self._others:
            pins = {pin: of(bits) for pin, bits in part["connections"].items()}
            self._add(Cell(table, self._kind, part["parameters"], pins), part)
        for name, port in self._ports.items():
            if port["direction"] == "output":
                cell.drive(name, of(port["bits"]))

    def _add(self, cell: Cell, part: Mapping[str, Any]) -> None:
        table = cell.table
        if storage := _STORAGE.fullmatch(part["type"]):
            make, pin = (table.flop, "C") if storage[1] == "DFF" else (table.latch, "E")
            control = table.inverted(cell.pin(pin), storage[2] == "N")
            initial = self._initial.get(part["connections"]["Q"][0], 0)
            cell.drive("Q", [make(control, cell.pin("D"), initial)])
        elif part["type"] == "$mul":
            a, b = (
                [*cell.connections[x], *[ZERO] * (not cell.number(f"{x}_SIGNED"))] for x in "AB"
            )
            cell.drive("Y", table.product(a, b, cell.number("Y_WIDTH")))
        elif part["type"] == "$mem_v2":
            _add_memory(cell)
        else:
            raise NoModel(f"{self._kind} in this mode, which needs a {part['type']}")


def _bits(part: Mapping[str, Any], direction: str) -> list[Bit]:
    pins = (pin for pin, given in part["port_directions"].items() if given == direction)
    return [bit for pin in pins for bit in part["connections"][pin]]


def _add_memory(cell: Cell) -> None:
    """As a LUT RAM's model has it: clocked writes, and reads with no clock."""
    table, width, size = cell.table, cell.number("WIDTH"), cell.number("SIZE")
    cell.mode("RD_CLK_ENABLE", 0)
    cell.mode("OFFSET", 0)
    cell.mode("WR_CLK_ENABLE", (1 << cell.number("WR_PORTS")) - 1)
    memory = table.memory(width * size, number(cell.parameters["INIT"]))

    def field(name: str, port: int, bits: int) -> Nets:
        return cell.connections[name][port * bits : (port + 1) * bits]

    def address(name: str, port: int) -> Nets:
        return field(name, port, cell.number("ABITS"))[: (size - 1).bit_length()]

    for port, clock in enumerate(cell.connections["WR_CLK"]):
        clock = table.inverted(clock, not cell.number("WR_CLK_POLARITY") >> port & 1)
        data, enables = field("WR_DATA", port, width), field("WR_EN", port, width)
        table.write(memory, clock, address("WR_ADDR", port), data, enables)
    ports = range(cell.number("RD_PORTS"))
    cell.drive(
        "RD_DATA", [n for p in ports for n in table.read(memory, address("RD_ADDR", p), width)]
    )


@cache
def _spread(truth: int, places: tuple[int, ...], count: int) -> int:
    """A truth table over `count` variables, from one over those of them at `places`."""
    rows = (sum((row >> at & 1) << i for i, at in enumerate(places)) for row in range(1 << count))
    return sum((truth >> row & 1) << index for index, row in enumerate(rows))
