# amaranth: UnusedElaboratable=no
import operator
import random

import pytest
from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from dse.core.errors import BadInput
from dse.export.testbench import write_testbench
from dse.export.verilog import write_core
from dse.sim import Phase, simulate
from hdl.streams import SkidBuffer, delayed, delayed_flag

NAMES = "add sub mul and_ or_ xor eq ne lt le gt ge and_ or_ xor".split()
BINARY = [getattr(operator, name) for name in NAMES]
UNARY = [
    *(operator.invert, operator.neg),
    *(operator.methodcaller(name) for name in ("any", "all", "xor", "as_signed", "as_unsigned")),
    *(lambda a: ~a.any(), lambda a: ~a[0]),
]


class Expressions(wiring.Component):
    """Seeded trees of every operator, on wires, registers and tables of mixed widths and signs."""

    def __init__(self, seed):
        self.seed = seed
        signatures = (stream.Signature(width, always_ready=True) for width in (16, 40 * 6))
        super().__init__({"i": In(next(signatures)), "o": Out(next(signatures))})

    def elaborate(self, platform):
        m, choose = Module(), random.Random(self.seed).choice

        def named(value):
            """The value, or an earlier one, through a wire, a register, a table or a submodule."""
            signal = Signal(choose([value.shape(), signed(3), 3]), name=choose(["x", "x_d1", "t"]))
            way = choose(["wire", "register", "enabled", "table", "submodule", "line"])
            if way == "line":
                taps = [value.bool()]
                for _ in range(choose([3, 5])):
                    taps.append(Signal(name="tap", init=choose([0] * 7 + [1])))
                    m.d.sync += taps[-1].eq(choose(taps[-2:-1] * 5 + taps[:-1]))
                value = Cat(taps[-1], choose(taps))
            if way == "table":
                words = [choose(range(8)) for _ in range(4)]
                m.submodules += (table := memory.Memory(shape=3, depth=4, init=words))
                port = table.read_port(domain=choose(["comb", "sync"]))
                m.d.comb += port.addr.eq(value)
                if port.domain == "sync":  # or the clock edge of the bench's reset would read it
                    m.d.comb += port.en.eq(self.i.valid)
                value = port.data
            if way == "submodule":
                m.submodules += (inner := Module())
                inner.d.sync += signal.eq(value)
            elif way == "enabled":
                m.d.sync += signal.eq(Mux(tree(0), value, signal))
            else:
                m.d["sync" if way == "register" else "comb"] += signal.eq(value)
            return signal

        def tree(depth):
            if depth == 0:
                start = choose(range(12))
                return self.i.payload[start : start + choose([1, 1, 3, 3, 4])]
            a, b, c = (lambda: tree(depth - choose([1, 1, depth])),) * 3
            return choose(
                [
                    *[lambda: choose(BINARY)(a(), b())] * 5,
                    *[lambda: choose(UNARY)(a())] * 3,
                    *[lambda: Mux(a(), b(), c())] * 2,
                    lambda: choose([operator.lshift, operator.rshift])(a(), b()[:2]),
                    lambda: Cat(a(), b()),
                    lambda: named(a())[-1].replicate(choose([2, 3, 4])),
                    *[lambda: named(a())] * 3,
                ]
            )()

        results = [Signal(signed(6)) for _ in range(40)]
        for result in results:
            selector, first, condition, second = map(tree, (1, 4, 2, 3))
            with m.Switch(selector[:1]):
                with m.Case(0):
                    m.d.sync += result.eq(first)
                with m.Case(1), m.If(condition.bool()):
                    m.d.sync += result.eq(second)
        m.d.comb += self.o.payload.eq(Cat(results))
        m.d.sync += self.o.valid.eq(self.i.valid)
        return m


class Awkward(wiring.Component):
    """Names that Verilog cannot take as they are, a table, and three stages of two kinds."""

    def __init__(self):
        super().__init__({"i": In(stream.Signature(4)), "o": Out(stream.Signature(8))})

    def elaborate(self, platform):
        m = Module()
        m.submodules["begin"] = first = SkidBuffer(4)
        m.submodules["ψ;"] = second = SkidBuffer(8)
        m.submodules["2nd"] = third = SkidBuffer(8)
        m.submodules.table = table = memory.Memory(
            shape=8, depth=16, init=[x * x for x in range(16)], attrs={"rom_style": "logic"}
        )
        port = table.read_port(domain="comb")
        value = port.data
        for name in ("wire", "a.b", "a_b_", "a-b", "logic", "ω", "ψ"):
            value, previous = Signal(8, name=name), value
            m.d.comb += value.eq(previous + 1)
        wiring.connect(m, wiring.flipped(self.i), first.i)
        m.d.comb += [port.addr.eq(first.o.payload), second.i.payload.eq(value)]
        m.d.comb += [second.i.valid.eq(first.o.valid), first.o.ready.eq(second.i.ready)]
        wiring.connect(m, second.o, third.i)
        wiring.connect(m, third.o, wiring.flipped(self.o))
        return m


def write(circuit, phase, folder):
    core = write_core(circuit, "unit")
    (folder / "core.v").write_text(core.verilog, encoding="utf-8")
    write_testbench(core, [phase], folder)
    return core.verilog


@pytest.mark.parametrize("seed", range(3))
def test_tidied_expressions_keep_their_values(seed, tmp_path, icarus):
    words = random.Random(seed).sample(range(1 << 16), 150)
    recording = Phase("p", {"i": words}, {"o": len(words)})
    [seen] = simulate(Expressions(seed), [recording], simulator="amaranth")
    write(Expressions(seed), Phase("p", {"i": words}, seen.outputs), tmp_path)
    assert icarus(tmp_path).stdout.endswith("PASS\n")


def test_awkward_names_become_plain_and_twins_share_a_module(tmp_path, icarus, lint):
    phase = Phase("p", {"i": range(16)}, {"o": [x * x + 7 for x in range(16)]}, stalls=True)
    verilog = write(Awkward(), phase, tmp_path)
    assert "\\" not in verilog
    assert verilog.count("endmodule") == 3
    assert 'rom_style = "logic"' in verilog
    assert icarus(tmp_path).stdout.endswith("PASS\n")
    lint(tmp_path)


def test_it_reads_like_its_source():
    verilog = write_core(SkidBuffer(4), "skid", ["first\nsecond"]).verilog
    assert verilog.startswith("// first\n// second\n")
    assert (
        "module skid (\n  input wire clk,\n  input wire rst,\n  input wire [3:0] i_pay" in verilog
    )
    assert "i_ready ? i_payload : spare" in verilog
    assert "    if (rst) o_valid <= 1'b0;\n    else if (" in verilog


class Lookup(wiring.Component):
    """Looks up the word that came two cycles ago, and extends its sign."""

    def __init__(self):
        ports = (stream.Signature(shape, always_ready=True) for shape in (2, 8))
        super().__init__({"i": In(next(ports)), "o": Out(next(ports))})

    def elaborate(self, platform):
        m = Module()
        m.submodules.squares = table = memory.Memory(shape=signed(5), depth=4, init=[0, 1, 4, -9])
        port = table.read_port(domain="comb")
        m.d.comb += port.addr.eq(delayed(m, self.i.payload, 2))
        square = Signal(signed(5), reset_less=True)
        m.d.sync += square.eq(port.data)
        m.d.sync += self.o.payload.eq(square)
        is_in_table = self.i.payload <= 3  # always, which Verilator would object to
        wanted = Signal()
        m.d.comb += wanted.eq(self.i.valid & is_in_table)
        m.d.comb += self.o.valid.eq(delayed_flag(m, wanted, 4))
        return m


def test_delays_are_named_after_their_source_and_a_table_is_read_into_its_register(
    tmp_path, icarus, lint
):
    verilog = write(Lookup(), Phase("p", {"i": [3, 2, 1]}, {"o": [-9, 4, 1]}), tmp_path)
    assert "i_payload_d1 <= i_payload; i_payload_d2 <= i_payload_d1;" in verilog
    assert "square <= squares[i_payload_d2];" in verilog
    assert "wanted_d <= {wanted_d[2:1], wanted};" in verilog
    assert "{3{square[4]}}" in verilog
    assert icarus(tmp_path).stdout.endswith("PASS\n")
    lint(tmp_path)


@pytest.mark.parametrize("name", ["", "2fast", "my core", "a;b", "ψ", "x" * 129, "module", "logic"])
def test_a_name_that_verilog_cannot_take_is_refused(name):
    with pytest.raises(BadInput, match="Verilog"):
        write_core(SkidBuffer(4), name)
