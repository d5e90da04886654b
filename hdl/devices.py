"""What circuits, flows and area conventions know of each FPGA family."""

from collections.abc import Mapping
from dataclasses import dataclass, field

#: What a hard block counts for, in LUTs, wherever a generator chooses the smaller circuit and in
#: the default area.
DSP_AREA = 100
BLOCK_RAM_AREA = 150


@dataclass(frozen=True, kw_only=True)
class Device:
    name: str
    #: The widths of a hard multiplier's signed operands, the wider first.
    multiplier_bits: tuple[int, int]
    #: The (width, depth) shapes of an 18-kbit block RAM.
    block_shapes: tuple[tuple[int, int], ...] = (
        *((36, 512), (18, 1024), (9, 2048)),
        *((4, 4096), (2, 8192), (1, 16384)),
    )
    lut_inputs: int
    #: The flip-flops that stand beside each LUT.
    ffs_per_lut: int
    #: The LUTs in a slice, where papers count slices.
    slice_luts: int | None = None
    #: Each part that can be routed, and its resources.
    parts: Mapping[str, Mapping[str, int]] = field(default_factory=dict, compare=False)


ECP5 = Device(
    name="ecp5",
    multiplier_bits=(18, 18),
    lut_inputs=4,
    ffs_per_lut=1,
    parts={
        "25k": {"luts": 24288, "ffs": 24288, "dsps": 28, "brams": 56},
        "45k": {"luts": 43848, "ffs": 43848, "dsps": 72, "brams": 108},
        "85k": {"luts": 83640, "ffs": 83640, "dsps": 156, "brams": 208},
    },
)
XC7 = Device(name="xc7", multiplier_bits=(25, 18), lut_inputs=6, ffs_per_lut=2, slice_luts=4)
FPGAS = {device.name: device for device in (ECP5, XC7)}
