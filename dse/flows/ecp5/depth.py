"""A guess at a netlist's clock before it is placed. It guides `dse search`, and no more."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

#: Nanoseconds through each cell with its usual wire, at speed grade 8.
_DELAYS = {
    "LUT4": 0.75,
    "PFUMX": 0.15,
    "L6MUX21": 0.2,
    "CCU2C": 1.0,
    "TRELLIS_DPR16X4": 1.0,
    "MULT18X18D": 4.0,
}
_CARRY = 0.06
#: From the clock to a cell's outputs.
_LAUNCH = {"TRELLIS_FF": 1.0, "DP16KD": 5.0, "PDPW16KD": 5.0}


def guessed_mhz(module: Mapping[str, Any]) -> float | None:
    """A least-squares fit to 164 routed cores of this project, which it misses by 5.6% (rms)."""
    path = _longest_path(module)
    return path and 1000 / (0.726 * path**1.067 * len(module["cells"]) ** 0.045)


def _longest_path(module: Mapping[str, Any]) -> float | None:
    """In nanoseconds, for a module of Yosys's JSON. A circuit with a loop has none."""
    sources: dict[int, list[tuple[int, float]]] = {}
    arrival: dict[int, float] = {}
    for cell in module["cells"].values():
        outputs = [net for _, net in _nets(cell, "output")]
        if cell["type"] in _LAUNCH:
            arrival |= dict.fromkeys(outputs, _LAUNCH[cell["type"]])
            continue
        delay = _DELAYS.get(cell["type"], 0.0)
        inputs = [
            (net, _CARRY if pin == "CIN" else delay)
            for pin, net in _nets(cell, "input")
            # A LUT RAM's write port is clocked.
            if cell["type"] != "TRELLIS_DPR16X4" or pin == "RAD"
        ]
        sources |= dict.fromkeys(outputs, inputs)
    graph = {net: [source for source, _ in inputs] for net, inputs in sources.items()}
    at_port = _LAUNCH["TRELLIS_FF"]
    try:
        for net in TopologicalSorter(graph).static_order():
            if sources.get(net):
                arrival[net] = max(arrival.get(at, at_port) + delay for at, delay in sources[net])
    except CycleError:
        return None
    return max(arrival.values(), default=None)


def _nets(cell: Mapping[str, Any], direction: str) -> Iterator[tuple[str, int]]:
    for pin, nets in cell["connections"].items():
        if cell.get("port_directions", {}).get(pin) == direction:
            yield from ((pin, net) for net in nets if isinstance(net, int))
