"""Memories whose place, block RAM or LUTs, is chosen and not left to the tool."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib.memory import Memory

from hdl.blocks.wiping import Wipe
from hdl.devices import BLOCK_RAM_AREA, ECP5

KINDS = ("block", "lut")


def cheaper_kind(width: int, depth: int, *, writable: bool) -> str:
    """The kind with the smaller area on ECP5.

    Sixteen bits take a LUT in a ROM and a LUT and a half in a RAM, and choosing between two such
    groups takes about half a LUT more.
    """
    blocks = min(-(-width // wide) * -(-depth // deep) for wide, deep in ECP5.block_shapes)
    groups = -(-depth >> ECP5.lut_inputs)
    luts = width * (groups * (1.5 if writable else 1) + (groups - 1) / 2)
    return "lut" if luts < blocks * BLOCK_RAM_AREA else "block"


def ram(shape: ShapeLike, depth: int, kind: str | None, init: Sequence[Any] = ()) -> Memory:
    """A RAM whose user never reads a word in the cycle that writes it, which saves bypass logic.

    With no `kind`, the tool chooses its place.
    """
    style = {"ram_style": "block" if kind == "block" else "distributed", "no_rw_check": "1"}
    attrs: dict[str, Any] = style if kind else {"no_rw_check": 1}
    return Memory(shape=shape, depth=depth, init=init, attrs=attrs)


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


class Buffer:
    """A block RAM with the register behind it that its slow output needs."""

    DELAY = 2

    def __init__(self, m: Module, width: int, depth: int, wipe: Wipe | None = None) -> None:
        self._m, self._memory, self._wipe = m, ram(width, depth, "block"), wipe
        m.submodules += self._memory

    def write(self, enables: Value, address: Value, word: Value) -> None:
        """`enables` has one bit, or one for each equal part of the word."""
        port = self._memory.write_port(granularity=len(word) // len(enables))
        if self._wipe:
            enables |= self._wipe.active.replicate(len(enables))
            address ^= self._wipe.address
        self._m.d.comb += [port.en.eq(enables), port.addr.eq(address), port.data.eq(word)]

    def read(self, address: Value, enable: Value | int = 1) -> Value:
        m = self._m
        fetched = read(m, self._memory, address, enable)
        word = Signal(len(fetched), reset_less=True)
        with m.If(enable):
            m.d.sync += word.eq(fetched)
        return word
