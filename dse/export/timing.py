"""A timing diagram in text, of the first phase that a simulation saw."""

from collections.abc import Sequence

from dse.core.netlist import StreamPort
from dse.sim import Trace

_COLUMNS = 64


def diagram(trace: Trace, streams: Sequence[StreamPort]) -> str:
    """An input is drawn from its first word to its last, and an output wherever a word leaves."""
    seen = next((phase for phase in trace if any(phase.arrivals.values())), None)
    if seen is None:
        return ""
    scale = -(-seen.cycles // _COLUMNS)
    width, lines = max(len(stream.name) for stream in streams), []
    for stream in streams:
        if stream.name in seen.fed:
            first, last = seen.fed[stream.name]
            cycles: Sequence[int] = [*range(first, last, scale), last]
        elif not (cycles := seen.arrivals.get(stream.name, [])):
            continue
        busy = {(cycle - seen.start) // scale for cycle in cycles}
        wave = "".join("#" if column in busy else "." for column in range(-(-seen.cycles // scale)))
        lines.append(
            f"{stream.name:{width}}  {wave}  {cycles[0] - seen.start} to {cycles[-1] - seen.start}"
        )
    origin = "a reset" if seen.start == 0 else "its start"
    return "\n".join(
        [
            *lines,
            "",
            f"A column is {scale} cycle{'s' * (scale > 1)}. The numbers count from {origin}.",
        ]
    )
