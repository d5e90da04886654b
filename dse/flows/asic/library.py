"""The cell library: where its Liberty file is, and what its cells compute."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dse.core.errors import BadInput, ToolError

DEFAULT = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
# The default file's checksum, so that results can be checked where it is not installed.
_DEFAULT_CHECKSUM = "86f79b2000f1ac46"
INSTALL = "on Debian or Ubuntu, run: sudo apt install opensta qflow-tech-osu018"

#: A truth table is one 64-bit word.
_MAX_INPUTS = 6
FLIP_FLOP = "$_DFF_P_"
#: Each gate's number of inputs, and its truth table.
_SHAPES = {"inverter": (1, 0b01), "two-input NAND": (2, 0b0111)}
_GATES = {
    "$_BUF_": lambda a: a,
    "$_NOT_": lambda a: 1 - a,
    "$_AND_": lambda a, b: a & b,
    "$_OR_": lambda a, b: a | b,
    "$_XOR_": lambda a, b: a ^ b,
}


def locate(liberty: str) -> Path:
    path = Path(liberty).expanduser()
    if path.is_file():
        return path.absolute()
    if liberty == DEFAULT:
        raise ToolError(f"the asic target's default cell library is missing; {INSTALL}")
    raise BadInput(f"liberty={liberty!r} is not a file; name a Liberty (.lib) file")


def checksum(liberty: str) -> str:
    if liberty == DEFAULT and not Path(DEFAULT).is_file():
        return _DEFAULT_CHECKSUM
    return hashlib.sha256(locate(liberty).read_bytes()).hexdigest()[:16]


def name_of(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace")
    found = re.search(r'^\s*library\s*\(\s*"?([^")\s]+)', text, re.MULTILINE)
    if not found:
        raise BadInput(f"{path.name} is not a Liberty file: it has no library group")
    return found[1]


@dataclass(frozen=True)
class Function:
    """Bit i of `table` is the value when input j equals bit j of i."""

    inputs: tuple[str, ...]
    table: int


@dataclass(frozen=True)
class Cell:
    """A cell as functions of its input pins and of its state bits, whose names start with `$`."""

    outputs: dict[str, Function]
    next_state: dict[str, Function]
    clock_pins: tuple[str, ...]

    @classmethod
    def of(cls, module: Mapping[str, Any]) -> "Cell | None":
        """From Yosys's model of the cell. None unless it is gates and rising-edge flip-flops."""
        parts = list(module["cells"].values())
        if any(part["type"] not in (*_GATES, FLIP_FLOP) for part in parts):
            return None
        flops = [part["connections"] for part in parts if part["type"] == FLIP_FLOP]
        gates = {part["connections"]["Y"][0]: part for part in parts if part["type"] != FLIP_FLOP}
        pins = {
            name: (port["direction"], port["bits"][0]) for name, port in module["ports"].items()
        }
        sources = {bit: name for name, (direction, bit) in pins.items() if direction == "input"}
        sources |= {flop["Q"][0]: f"${index}" for index, flop in enumerate(flops)}

        def operands(bit: int | str) -> list[int | str]:
            wires = gates[bit]["connections"] if bit in gates else {}
            return [wires[port][0] for port in "AB" if port in wires]

        def support(bit: int | str) -> set[str]:
            return {sources[bit]} if bit in sources else set().union(*map(support, operands(bit)))

        def value(bit: int | str, given: Mapping[str, int]) -> int:
            if bit in gates:
                return _GATES[gates[bit]["type"]](*(value(x, given) for x in operands(bit)))
            return given[sources[bit]] if bit in sources else int(bit == "1")

        def function(bit: int | str) -> Function:
            inputs = tuple(sorted(support(bit)))
            rows = ({x: i >> j & 1 for j, x in enumerate(inputs)} for i in range(1 << len(inputs)))
            return Function(inputs, sum(value(bit, row) << i for i, row in enumerate(rows)))

        outputs = {name: bit for name, (direction, bit) in pins.items() if direction == "output"}
        states = {sources[flop["Q"][0]]: flop["D"][0] for flop in flops}
        if any(len(support(bit)) > _MAX_INPUTS for bit in [*outputs.values(), *states.values()]):
            return None
        if any(function(flop["C"][0]).table != 0b10 for flop in flops):
            return None
        return cls(
            {name: function(bit) for name, bit in outputs.items()},
            {name: function(bit) for name, bit in states.items()},
            tuple(sorted(set().union(*(support(flop["C"][0]) for flop in flops)))),
        )


def smallest(modules: Mapping[str, Any], gate: str) -> tuple[float, str]:
    """The area and the name of the smallest cell of a kind in `_SHAPES`, found by its function."""
    found = [
        (area, name)
        for name, module in modules.items()
        if (area := float(module["attributes"].get("area", 0)))
        and (cell := Cell.of(module))
        and not cell.next_state
        and [(len(out.inputs), out.table) for out in cell.outputs.values()] == [_SHAPES[gate]]
    ]
    if not found:
        raise BadInput(f"the Liberty file has no {gate} with an area, and the asic flow needs one")
    return min(found)


def plainest_flip_flop(modules: Mapping[str, Any]) -> dict[str, str]:
    """The smallest D flip-flop's `cell`, and its `clock`, `data` and `output` pins."""
    found = []
    for name, module in modules.items():
        if cell := Cell.of(module):
            held = _copies(cell.next_state)
            for pin, state in _copies(cell.outputs).items():
                if state in held:
                    pins = {"clock": cell.clock_pins[0], "data": held[state], "output": pin}
                    found.append((float(module["attributes"].get("area", 0)), name, pins))
    if not found:
        raise BadInput("the Liberty file has no D flip-flop, and the asic flow needs one")
    _, name, pins = min(found, key=lambda candidate: candidate[:2])
    return {"cell": name, **pins}


def _copies(functions: Mapping[str, Function]) -> dict[str, str]:
    """Those functions that only pass one input on, and that input."""
    return {
        name: f.inputs[0] for name, f in functions.items() if (len(f.inputs), f.table) == (1, 2)
    }
