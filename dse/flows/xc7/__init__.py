"""Xilinx 7-series: synthesis by Yosys. It gives area in the papers' own cells, and no Fmax."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

from dse.core import tools
from dse.core.errors import ToolError
from dse.core.fingerprint import code_key
from dse.flows.base import Flow, Subject, Synthesis, fpga_script, run_script
from dse.flows.xc7.cells import LIBRARY

_SYNTH = "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -top top"
SCRIPT = fpga_script(
    f"{_SYNTH} -run :map_dsp",
    # A DSP's registers start at zero and reset to zero, but Yosys would put any register there.
    # Split into single bits, the others stay out. A selection compares only 32 bits of a value.
    "select -set started a:init>0 a:init<0 %u a:init s:33:65536 %i %u %a %ci1:+[Q] t:$*dff* %i",
    "simplemap @started r:SRST_VALUE>0 r:SRST_VALUE<0 t:$sdff* r:WIDTH>32 %i",
    f"{_SYNTH} -run map_dsp:",
    "json -o netlist.json top",
)

#: What each cell occupies. Block RAM is counted in 18-kbit halves.
_COST = {
    "luts": {
        **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
        **dict.fromkeys(("LUT6_2", "INV", "SRL16E", "SRLC16E", "SRLC32E"), 1),
        **dict.fromkeys(("RAM32X1S", "RAM64X1S"), 1),
        **dict.fromkeys(("RAM32X1D", "RAM64X1D", "RAM128X1S"), 2),
        **dict.fromkeys(("RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"), 4),
    },
    "ffs": {
        **{f"FD{kind}E{edge}": 1 for kind in "RSCP" for edge in ("", "_1")},
        **dict.fromkeys(("LDCE", "LDPE"), 1),
    },
    "dsps": {"DSP48E1": 1},
    "brams": {"RAMB18E1": 1, "RAMB36E1": 2},
}
#: Carry chains and wide multiplexers come with a slice's LUTs, and buffers lie outside the fabric.
_FREE = {
    "CARRY4",
    "MUXF7",
    "MUXF8",
    "GND",
    "VCC",
    "BUFG",
    "BUFGCE",
    "BUFHCE",
    "BUFGCTRL",
    "IBUF",
    "IBUFG",
    "OBUF",
}


@dataclass(frozen=True, kw_only=True)
class Xc7(Flow):
    name = "xc7"
    columns = ("luts", "ffs", "dsps", "brams")

    def recipe(self) -> object:
        return [SCRIPT, tools.version("yosys"), _code_key()]

    def provenance(self) -> dict[str, str]:
        return {"device": "xc7"}

    def synthesise(self, subject: Subject) -> Synthesis:
        entry = run_script(subject, SCRIPT)
        return Synthesis(entry, LIBRARY, count(entry.values["cells"]))


def count(cells: Mapping[str, int]) -> dict[str, int]:
    if strangers := set(cells).difference(_FREE, *_COST.values()):
        raise ToolError(f"the xc7 flow does not know the area of {', '.join(sorted(strangers))}")
    return {
        figure: sum(cells.get(kind, 0) * cost for kind, cost in costs.items())
        for figure, costs in _COST.items()
    }


@functools.cache
def _code_key() -> str:
    return code_key(count)


FLOW = Xc7
