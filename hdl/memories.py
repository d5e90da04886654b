"""Memories whose place, block RAM or LUTs, is chosen and not left to the tool."""

from collections.abc import Sequence

from amaranth import Module, Signal, Value
from amaranth.lib.memory import Memory

KINDS = ("block", "lut")

_BLOCK_AREA = 150
#: The (width, depth) shapes of an 18-kbit block.
_BLOCK_SHAPES = ((36, 512), (18, 1024), (9, 2048), (4, 4096), (2, 8192), (1, 16384))


def cheaper_kind(width: int, depth: int, *, writable: bool) -> str:
    """The kind with the smaller area on ECP5, where a block counts for 150 LUTs.

    Sixteen bits take a LUT in a ROM and a LUT and a half in a RAM, and choosing between two such
    groups takes about half a LUT more.
    """
    blocks = min(-(-width // wide) * -(-depth // deep) for wide, deep in _BLOCK_SHAPES)
    groups = -(-depth // 16)
    luts = width * (groups * (1.5 if writable else 1) + (groups - 1) / 2)
    return "lut" if luts < blocks * _BLOCK_AREA else "block"


def ram(width: int, depth: int, kind: str) -> Memory:
    """A RAM whose user never reads a word in the cycle that writes it, which saves bypass logic."""
    style = "block" if kind == "block" else "distributed"
    return Memory(shape=width, depth=depth, init=[], attrs={"ram_style": style, "no_rw_check": "1"})


def rom(width: int, words: Sequence[int], kind: str) -> Memory:
    style = "block" if kind == "block" else "logic"
    return Memory(shape=width, depth=len(words), init=words, attrs={"rom_style": style})


def read(m: Module, memory: Memory, address: Value, enable: Value | int = 1) -> Signal:
    """The word at `address`, a cycle later.

    Yosys honours `no_rw_check` only when it merges the register into the port itself.
    """
    port = memory.read_port(domain="comb")
    word = Signal(memory.shape, reset_less=True)
    m.d.comb += port.addr.eq(address)
    with m.If(enable):
        m.d.sync += word.eq(port.data)
    return word
