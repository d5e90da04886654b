"""A modular multiplier and a butterfly that stand alone, with fully reduced results."""

from collections.abc import Mapping, Sequence

from amaranth import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.streams import delayed_flag


class _Unit(wiring.Component):
    """Registered residues in, registered residues out `latency` cycles later."""

    operands: stream.Interface
    results: stream.Interface

    def __init__(self, q: int, style: Style, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self.q, self.style = q, style
        self.residues = Range.residues(q)
        self.reducer = style.make_reducer(q, self.residues * self.residues)

        def port(names: Sequence[str]) -> stream.Signature:
            layout = data.StructLayout(dict.fromkeys(names, self.residues.width))
            return stream.Signature(layout, always_ready=True)

        super().__init__({"operands": In(port(inputs)), "results": Out(port(outputs))})
        pipe = self._pipe = Pipeline(style.adders_per_stage)
        given = [pipe.input(self.residues, self.operands.payload[name]) for name in inputs]
        results = self.compute(pipe, *map(pipe.register, given))
        results = pipe.aligned(*results, room=style.adders_per_stage)
        self._results: Mapping[str, Term] = dict(zip(outputs, results, strict=True))
        self.latency = results[0].stage

    def compute(self, pipe: Pipeline, *operands: Term) -> Sequence[Term]:
        raise NotImplementedError

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._pipe.emit(m)
        m.d.comb += self.results.valid.eq(delayed_flag(m, self.operands.valid, self.latency))
        m.d.comb += [self.results.payload[name].eq(t.value) for name, t in self._results.items()]
        return m


class ModularMultiplier(_Unit):
    """c = a·b mod q, one product a cycle, with a fixed latency and no back-pressure.

    A reducer that scales its result is run a second time, on a constant that undoes both scales.

    Ports
    -----
    operands : in
        a in the low half of the word and b in the high half, each in [0, q).
    results : out
        c, in [0, q).
    """

    def __init__(self, q: int, style: Style) -> None:
        super().__init__(q, style, inputs=("a", "b"), outputs=("c",))

    def compute(self, pipe: Pipeline, *operands: Term) -> Sequence[Term]:
        c = self.reducer.reduce(pipe, self.style.multiply(pipe, *operands))
        return [canonical(pipe, self.style.remove_scale(pipe, c, self.reducer), self.q)]


class Butterfly(_Unit):
    """x = a + ω·b and y = a - ω·b mod q, one a cycle, with a fixed latency and no back-pressure.

    Ports
    -----
    operands : in
        a, b and w, lowest bits first, each in [0, q). w is the twiddle as a table would hold it,
        with the reducer's scale folded in: ω·F mod q, where F is the twiddle factor.
    results : out
        x in the low half of the word and y in the high half, each in [0, q).
    """

    def __init__(self, q: int, style: Style) -> None:
        super().__init__(q, style, inputs=("a", "b", "w"), outputs=("x", "y"))
        # A data sheet quotes this, and its reader needs the number.
        self.__doc__ = (Butterfly.__doc__ or "").replace(
            "the twiddle factor", str(twiddle_factor(q, style))
        )

    def compute(self, pipe: Pipeline, *operands: Term) -> Sequence[Term]:
        a, b, w = operands
        t = self.reducer.reduce(pipe, self.style.multiply(pipe, b, w))
        sums = pipe.add(a, t), pipe.subtract(a, t)
        return [canonical(pipe, self.reducer.after_sum(pipe, value), self.q) for value in sums]


def twiddle_factor(q: int, style: Style) -> int:
    """What a twiddle is multiplied by before it is stored for a `Butterfly`."""
    return pow(style.make_reducer(q, Range.residues(q) * Range.residues(q)).scale, -1, q)
