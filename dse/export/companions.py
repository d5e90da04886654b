"""What goes with a core on a bus: its C driver, a FuseSoC core file and a clock constraint."""

from collections.abc import Sequence
from pathlib import Path

from dse.designs.calls import Call
from dse.export.bus import Bus
from dse.export.templates import render
from dse.results.row import Row

_UNMEASURED_MHZ = 100.0


def write_companions(
    bus: Bus, calls: Sequence[Call], rows: Sequence[Row], heading: Sequence[str], folder: Path
) -> None:
    inputs = {channel.name for channel in bus.channels if channel.port.is_input}

    def signature(call: Call) -> str:
        arguments = [f"struct {bus.module} *core"]
        arguments += [call.code[0]] if call.code else []
        for array in call.arrays:
            size = max(8, 1 << (array.bits - 1).bit_length())
            arguments.append(
                f"{'const ' * (array.stream in inputs)}uint{size}_t {array.name}[{array.count}]"
            )
        return f"enum {bus.module}_result {bus.module}_{call.name}(\n    {', '.join(arguments)})"

    texts = {
        f"{bus.module}.core": render("fusesoc.core", bus=bus),
        "core.sdc": _constraint(bus, rows),
    }
    for name in ("driver.h", "driver.c") if bus.is_mapped else ():
        texts[name] = render(
            name, bus=bus, calls=calls, inputs=inputs, signature=signature, heading=heading
        )
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _constraint(bus: Bus, rows: Sequence[Row]) -> str:
    clocks = {
        row.device: mhz for row in rows if isinstance(mhz := row.figures.get("fmax_mhz"), float)
    }
    device = min(clocks, key=clocks.__getitem__, default=None)
    mhz = _UNMEASURED_MHZ if device is None else clocks[device]
    source = "The core's clock has not been measured, so this is only a start."
    if device is not None:
        source = f"The bare core reached this on {' '.join(device.split())}. Its bus was not timed."
    period = f"-period {1000 / mhz:.2f}"
    return f"# {source}\ncreate_clock -name {bus.clock} {period} [get_ports {bus.clock}]\n"
