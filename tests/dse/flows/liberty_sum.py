"""A direct sum over the default library's power tables, which shares no code with the flow's.

It is cruder on purpose: every input has one slew, and a pin's tables all count alike.
"""

import re
from collections import Counter

import numpy as np

SLEW_NS = 0.1
VOLTS = 1.8


def _parts(text, kind):
    _, *pieces = re.split(rf"\b{kind} *\((\w*)\) *\{{", text)
    return [*zip(pieces[::2], pieces[1::2], strict=True)]


def _numbers(text):
    return np.array([float(number) for number in re.findall(r"-?\d+\.?\d*(?:e-?\d+)?", text)])


def _energy(table, load):
    *indices, values = map(
        _numbers, re.findall(r"(?:index_\d|values) *\(([^)]*)\)", table[: table.index("}")])
    )
    rows = values.reshape(-1, len(indices[-1]))
    at_slew = [np.interp(SLEW_NS, indices[-1], row) for row in rows]
    return np.interp(load, indices[0], at_slew) if len(indices) == 2 else at_slew[0]


def direct_sum(liberty, top, toggles):
    """Picojoules a cycle, for Yosys's JSON of a module and each net's toggles a cycle."""
    pins = {cell: dict(_parts(text, "pin")) for cell, text in _parts(liberty, "cell")}
    toggles = toggles | {top["ports"]["clk"]["bits"][0]: 2}
    uses = [
        (pins[cell["type"]][pin], net)
        for cell in top["cells"].values()
        for pin, nets in cell["connections"].items()
        for net in nets
    ]
    loads = Counter()
    for text, net in uses:
        loads[net] += float(re.search(r"\bcapacitance : ([\d.]+)", text)[1])
    total = 0
    for text, net in uses:
        tables = [table for _, table in _parts(text, "(?:rise_|fall_)?power")]
        energy = np.mean([_energy(table, loads[net]) for table in tables]) if tables else 0
        energy += loads[net] * VOLTS**2 / 2 if "direction : output" in text else 0
        total += energy * toggles.get(net, 0)
    return total
