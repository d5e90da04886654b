"""Power as a sum over the library's own tables, for the toggles that a simulation counted.

OpenSTA is not asked. Its version 2.0 charges a rise and a fall for every toggle.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import fmean
from typing import Any

from dse.core.errors import ToolError
from dse.flows.asic.liberty import Group, Lookup

#: A net of Yosys's JSON, or a constant.
Net = int | str


@dataclass(frozen=True)
class _Pin:
    is_output: bool
    capacitance: float
    #: The input that causes a change → tables of this output's slew.
    slews: Mapping[str, Sequence[Lookup]]
    #: The same → for each condition, tables of the energy of a rise and of a fall.
    energies: Mapping[str, Sequence[Sequence[Lookup]]]


class Energies:
    """What a toggle of each net costs, in a netlist with no wires and an ideal clock."""

    def __init__(self, library: Group, top: Mapping[str, Any]) -> None:
        templates = {g.name: g for g in library.each("lu_table_template", "power_lut_template")}
        used = {instance["type"] for instance in top["cells"].values()}
        cells = {cell.name: cell for cell in library.each("cell") if cell.name in used}
        self._pins = {
            kind: {pin.name: _read_pin(pin, templates) for pin in cell.each("pin")}
            for kind, cell in cells.items()
        }
        if not any(pin.energies for pins in self._pins.values() for pin in pins.values()):
            raise ToolError("the Liberty file has no power tables")
        self._instances: list[tuple[str, dict[str, Net]]] = [
            (cell["type"], {pin: bits[0] for pin, bits in cell["connections"].items() if bits})
            for cell in top["cells"].values()
        ]
        self._volts = library.number("nom_voltage")
        # Energies are in the unit of capacitance times the square of the unit of voltage.
        farads = library.unit("capacitive_load_unit", "1pf")
        self._joules = farads * library.unit("voltage_unit", "1V") ** 2
        leakage = sum(_leakage(cells[kind], library) for kind, _ in self._instances)
        self.leakage_watts = leakage * library.unit("leakage_power_unit", "1nW")
        self._loads: dict[Net, float] = defaultdict(float)
        for kind, nets in self._instances:
            for name, net in nets.items():
                self._loads[net] += self._pins[kind][name].capacitance
        self._slews = self._propagate_slews()

    def _propagate_slews(self) -> Mapping[Net, float]:
        """Each net's mean slew. Inputs and the clock have none."""
        arcs = {
            net: [(nets[cause], table) for cause in nets for table in pin.slews.get(cause, ())]
            for kind, nets in self._instances
            for name, net in nets.items()
            if (pin := self._pins[kind][name]).is_output
        }
        slews: dict[Net, float] = defaultdict(float)
        causes = {net: [cause for cause, _ in tables] for net, tables in arcs.items()}
        for net in TopologicalSorter(causes).static_order():
            if arcs.get(net):
                slews[net] = fmean(table(slews[x], self._loads[net]) for x, table in arcs[net])
        return slews

    def per_cycle(self, toggles: Mapping[Net, float]) -> float:
        """Joules, inside the cells and in the loads that they drive, at these toggles a cycle."""
        total = 0.0
        for kind, nets in self._instances:
            for name, net in nets.items():
                if rate := toggles.get(net, 0):
                    total += rate * self._per_toggle(self._pins[kind][name], net, nets, toggles)
        return total * self._joules

    def _per_toggle(
        self, pin: _Pin, net: Net, nets: Mapping[str, Net], toggles: Mapping[Net, float]
    ) -> float:
        """An output's toggle is put down to its inputs in proportion to their own toggles."""
        load = self._loads[net]
        energies, weights = [], []
        for cause, conditions in pin.energies.items():
            source = nets.get(cause, net) if pin.is_output else net
            edges = (fmean(t(self._slews[source], load) for t in pair) for pair in conditions)
            energies.append(fmean(edges))
            weights.append(toggles.get(source, 0))
        internal = fmean(energies, weights if any(weights) else None) if energies else 0.0
        return internal + (load * self._volts**2 / 2 if pin.is_output else 0)


def _read_pin(pin: Group, templates: Mapping[str, Group]) -> _Pin:
    def tables(group: Group, *kinds: str) -> list[Lookup]:
        return [Lookup.of(table, templates) for table in group.each(*kinds)]

    slews, energies = defaultdict(list), defaultdict(list)
    for group in pin.each("timing", "internal_power"):
        for cause in group.attributes.get("related_pin", pin.name).split():
            # A path through a flip-flop's set or reset pin could close a loop.
            if group.attributes.get("timing_type") not in ("clear", "preset"):
                slews[cause] += tables(group, "rise_transition", "fall_transition")
            if edges := tables(group, "rise_power", "fall_power", "power"):
                energies[cause].append(edges)
    is_output = pin.attributes.get("direction") == "output"
    return _Pin(is_output, pin.number("capacitance"), slews, energies)


def _leakage(cell: Group, library: Group) -> float:
    states = [state.number("value") for state in cell.each("leakage_power")]
    unstated = fmean(states) if states else library.number("default_cell_leakage_power")
    return cell.number("cell_leakage_power", unstated)
