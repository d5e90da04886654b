"""A netlist's streams, in the form that `ports.h` reads."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dse.core.netlist import StreamPort
from dse.sim import driver
from dse.sim.bench import word_bytes

HEADERS = (Path(__file__).with_name("ports.h"), driver.HEADER)


def listed(numbers: Sequence[int]) -> list[int]:
    return [len(numbers), *numbers]


def port_numbers(streams: Sequence[StreamPort], nets: Callable[[str], Sequence[int]]) -> list[int]:
    """`nets` gives the nets of a wire, by its name."""
    numbers = [len(streams)]
    for stream in streams:
        numbers += [stream.is_input, word_bytes(stream.width)]
        numbers += listed(nets(f"{stream.name}_payload")) + listed(nets(f"{stream.name}_valid"))
        numbers += listed(nets(f"{stream.name}_ready") if stream.has_ready else ())
    return numbers
