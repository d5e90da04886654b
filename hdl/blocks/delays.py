"""Delay lines, each in flip-flops, LUT RAM or block RAM: whichever takes least area."""

from amaranth import Cat, Module, Mux, Signal, Value

from hdl.blocks import memories

#: An ECP5 LUT RAM is four bits wide, and takes the area of twelve flip-flops.
_RAM_BITS, _RAM_FLIP_FLOPS = 4, 12


class Delays:
    """Delay lines that move whenever `enable` is high. Those of one length share their address.

    A reset keeps their contents, in another order.
    """

    def __init__(self, m: Module, enable: Value | int = 1) -> None:
        self._m, self._enable = m, enable
        self._addresses: dict[int, Signal] = {}

    def delayed(self, value: Value, cycles: int) -> Value:
        """The bits of `value` as they were `cycles` ago. Up to one LUT may follow the storage."""
        if cycles * _RAM_BITS <= _RAM_FLIP_FLOPS:
            return self._in_flip_flops(value, cycles)
        if memories.cheaper_kind(len(value), cycles, writable=True) == "block":
            return self._in_block(value, cycles)
        spare = len(value) % _RAM_BITS
        kept = len(value) - spare * (spare * cycles <= _RAM_FLIP_FLOPS)
        return Cat(self._in_luts(value[:kept], cycles), self._in_flip_flops(value[kept:], cycles))

    def _in_flip_flops(self, value: Value, cycles: int) -> Value:
        for _ in range(cycles if len(value) else 0):
            register = Signal(len(value), reset_less=True, name="delayed")
            with self._m.If(self._enable):
                self._m.d.sync += register.eq(value)
            value = register
        return value

    def _in_luts(self, value: Value, cycles: int) -> Value:
        if not len(value):
            return value
        address = self._address(cycles)
        port = self._ring(value, address, cycles, "lut").read_port(domain="comb")
        self._m.d.comb += port.addr.eq(address)
        return port.data

    def _in_block(self, value: Value, cycles: int) -> Value:
        """The word that is read is the next to be written, and a register stands behind it."""
        address = self._address(cycles - 1)
        behind = Signal(len(address), init=cycles - 2, name="ring_address_behind")
        with self._m.If(self._enable):
            self._m.d.sync += behind.eq(address)
        ring = self._ring(value, behind, cycles - 1, "block")
        return self._in_flip_flops(memories.read(self._m, ring, address, self._enable), 1)

    def _ring(self, value: Value, address: Value, depth: int, kind: str) -> memories.Memory:
        ring = memories.ram(len(value), depth, kind)
        self._m.submodules += ring
        port = ring.write_port()
        self._m.d.comb += [port.en.eq(self._enable), port.addr.eq(address), port.data.eq(value)]
        return ring

    def _address(self, depth: int) -> Signal:
        if depth not in self._addresses:
            address = self._addresses[depth] = Signal(range(depth), name="ring_address")
            wraps = depth == 1 << len(address)
            with self._m.If(self._enable):
                following = address + 1 if wraps else Mux(address == depth - 1, 0, address + 1)
                self._m.d.sync += address.eq(following)
        return self._addresses[depth]
