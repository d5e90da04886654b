"""Where a measured circuit's cells and delay are, in its author's own signal names."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from dse.flows.base import NETLIST, read_netlist
from dse.flows.ecp5 import REPORT
from dse.sweep.point import Point

_SHORT_NAME = re.compile(r"(?<![A-Za-z0-9])n\d+(?![A-Za-z0-9])")
_SIGNAL = re.compile(r"(?:n\d+\.)*n\d+")
_LARGEST = 30

Rename = Callable[[str], str]


def explanation(point: Point, logs: Sequence[Path]) -> str:
    assert point.design is not None
    logs = [*dict.fromkeys(logs)]
    names = point.design.netlist(point.flow.name).original_names

    def rename(text: str) -> str:
        return _SHORT_NAME.sub(lambda match: names.get(match[0], match[0]), text)

    lines = ["", "Logs:", *(f"  {folder}" for folder in logs)]
    for folder in logs:
        if (folder / NETLIST).exists():
            lines += _cells(read_netlist(folder)["modules"]["top"], rename)
        if (folder / REPORT).exists():
            lines += _critical_path(json.loads((folder / REPORT).read_bytes()), rename)
    return "\n".join(lines)


def _cells(top: Mapping[str, Any], rename: Rename) -> Iterator[str]:
    """Charge each cell to the first named signal downstream of it."""
    signal_of: dict[int, str] = {}
    named = [name for name in top["netnames"] if _SIGNAL.fullmatch(name) or name in top["ports"]]
    # Of a net's names the deepest wins, which is most often the one in the module that drives it.
    for name in sorted(named, key=lambda name: name.count(".")):
        signal_of |= dict.fromkeys(top["netnames"][name]["bits"], name)
    cells = {name: cell for name, cell in top["cells"].items() if cell["type"] != "$scopeinfo"}
    driver = {bit: name for name, cell in cells.items() for bit in _bits(cell, "output")}
    owner = {cell: signal_of[bit] for bit, cell in driver.items() if bit in signal_of}
    frontier = deque(owner)
    while frontier:
        cell = frontier.popleft()
        for bit in _bits(cells[cell], "input"):
            if bit in driver and driver[bit] not in owner:
                owner[driver[bit]] = owner[cell]
                frontier.append(driver[bit])

    by_module: dict[str, Counter[str]] = defaultdict(Counter)
    by_signal: dict[str, Counter[str]] = defaultdict(Counter)
    for name, cell in cells.items():
        # Numbers are dropped so that the lanes of an array add up.
        signal = re.sub(r"\$\d+", "", rename(owner.get(name, "(unnamed)")))
        by_signal[re.sub(r"\d+(?=\.|$)", "*", signal)][cell["type"]] += 1
        by_module[signal.rpartition(".")[0] or "(top)"][cell["type"]] += 1
    yield from ("", f"Cells: {_counts(Counter(cell['type'] for cell in cells.values()))}")
    for title, groups in (("module", by_module), ("the signal that they feed", by_signal)):
        yield from ("", f"Cells by {title} (approximate, largest first):")
        largest = sorted(groups.items(), key=lambda item: -item[1].total())[:_LARGEST]
        yield from (f"  {name}: {_counts(counts)}" for name, counts in largest)


def _bits(cell: Mapping[str, Any], direction: str) -> Iterator[int]:
    for port, bits in cell["connections"].items():
        if cell.get("port_directions", {}).get(port) == direction:
            yield from (bit for bit in bits if isinstance(bit, int))


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.most_common())


def _critical_path(report: Mapping[str, Any], rename: Rename) -> Iterator[str]:
    for path in report.get("critical_paths", []):
        if "<async>" in (path["from"], path["to"]):
            continue
        yield from ("", "Critical path (ns so far, ns for this step):")
        total = 0.0
        for step in path["path"]:
            total += step["delay"]
            if step["delay"] or step["type"] == "setup":
                name = rename(step.get("net") or f"{step['to']['cell']}.{step['to']['port']}")
                yield f"  {total:6.2f} {step['delay']:5.2f}  {step['type']:9} {name[:100]}"
