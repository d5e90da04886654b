"""Puts a register outside each port of a netlist, so that nextpnr times the logic behind it."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

_CLOCK_PIN = re.compile(r"W?CK|CLK[AB0-3]?")
_FLIP_FLOP = {"CEMUX": "1 ", "CLKMUX": "CLK", "GSR": "DISABLED", "LSRMUX": "LSR", "REGSET": "RESET"}

Cell = dict[str, Any]


def register_ports(top: dict[str, Any]) -> int:
    """Change the module `top` of Yosys's JSON in place, and give the flip-flops added.

    Each port's register takes the clock of the nearest register inside. Clocks get none.
    """
    cells = [cell for cell in top["cells"].values() if cell["type"] != "$scopeinfo"]
    known = (
        bit for net in (*top["netnames"].values(), *top["ports"].values()) for bit in net["bits"]
    )
    fresh = count(max((bit for bit in known if isinstance(bit, int)), default=1) + 1)
    readers, drivers = _index(cells, "input"), _index(cells, "output")
    outputs = [port for port in top["ports"].values() if port["direction"] == "output"]
    passed_on = {bit for port in outputs for bit in port["bits"]}
    clocks = {bit for cell in cells for bit in _clocks(cell)}
    # With no register inside, or none on a path, the path still needs a clock to be timed.
    spare_clock = min(clocks, default=None) or next(fresh)

    wanted = []
    for name, port in top["ports"].items():
        is_input = port["direction"] == "input"
        for index, bit in enumerate(port["bits"]):
            if isinstance(bit, str) or bit in clocks or port["direction"] == "inout":
                continue
            if is_input:
                clock = _nearest_clock(bit, readers, "output")
                if clock is None and not _reaches(bit, readers, passed_on - clocks):
                    continue
            else:
                clock = _nearest_clock(bit, drivers, "input")
            wanted.append((name, index, is_input, clock or spare_clock))

    for name, index, is_input, clock in wanted:
        bits, outside = top["ports"][name]["bits"], next(fresh)
        data, output = (outside, bits[index]) if is_input else (bits[index], outside)
        bits[index] = outside
        top["cells"][f"$port${name}${index}"] = {
            "type": "TRELLIS_FF",
            "parameters": _FLIP_FLOP,
            "attributes": {},
            "port_directions": {"CLK": "input", "DI": "input", "LSR": "input", "Q": "output"},
            "connections": {"CLK": [clock], "DI": [data], "LSR": ["0"], "Q": [output]},
        }
    for name, port in top["ports"].items():
        if name in top["netnames"] and top["netnames"][name]["bits"] != port["bits"]:
            top["netnames"][f"{name}$inside"] = top["netnames"].pop(name)
            top["netnames"][name] = {"hide_name": 0, "bits": port["bits"], "attributes": {}}
    if not clocks:
        top["ports"]["$clock"] = {"direction": "input", "bits": [spare_clock]}
    return len(wanted)


def _clocks(cell: Cell) -> list[int]:
    pins = (bits for pin, bits in cell["connections"].items() if _CLOCK_PIN.fullmatch(pin))
    return [bit for bits in pins for bit in bits if isinstance(bit, int)]


def _data(cell: Cell, direction: str) -> Iterator[int]:
    for pin, bits in cell["connections"].items():
        if cell["port_directions"][pin] == direction and not _CLOCK_PIN.fullmatch(pin):
            yield from (bit for bit in bits if isinstance(bit, int))


def _index(cells: list[Cell], direction: str) -> Mapping[int, list[Cell]]:
    found = defaultdict(list)
    for cell in cells:
        for bit in _data(cell, direction):
            found[bit].append(cell)
    return found


def _cone(bit: int, neighbours: Mapping[int, list[Cell]], onward: str) -> Iterator[Cell]:
    """The cells on the paths from `bit`, nearest first."""
    seen, frontier = {bit}, deque([bit])
    while frontier:
        for cell in neighbours.get(frontier.popleft(), ()):
            yield cell
            frontier += (new := [net for net in _data(cell, onward) if net not in seen])
            seen.update(new)


def _nearest_clock(bit: int, neighbours: Mapping[int, list[Cell]], onward: str) -> int | None:
    return next((clock for cell in _cone(bit, neighbours, onward) for clock in _clocks(cell)), None)


def _reaches(bit: int, readers: Mapping[int, list[Cell]], nets: set[int]) -> bool:
    cone = _cone(bit, readers, "output")
    return bit in nets or any(net in nets for cell in cone for net in _data(cell, "output"))
