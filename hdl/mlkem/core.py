"""ML-KEM, from seeds, keys and ciphertexts in to keys and ciphertexts out."""

from dataclasses import replace

from amaranth import Cat, Module, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.style import Style
from hdl.blocks.logic import flow
from hdl.blocks.packing import WORD_BITS
from hdl.blocks.scheduler import Control
from hdl.matvec.engine import Engine
from hdl.mlkem.arithmetic import Arithmetic
from hdl.mlkem.hashing import Hashing
from hdl.mlkem.parameters import LANES, RING, Operation, ParameterSet, Refusal
from hdl.mlkem.plans import Job, Map, plan, step_names
from hdl.mlkem.settings import Settings
from hdl.mlkem.store import Store
from hdl.streams import delayed_flag


class MlKem(wiring.Component):
    """Key generation, encapsulation and decapsulation of FIPS 203, for one parameter set.

    These are the standard's internal algorithms, behind its two input checks, so the host gives
    the random bytes: d, z and m must be fresh and secret. Bytes travel eight to a word, lowest
    first. No cycle count and no address depends on a secret. After a reset, an operation or a
    refusal the circuit overwrites every secret that it held, and only then takes a command.

    Ports
    -----
    command : in
        The operation.
    inbound : in
        `KEYGEN`: d, then z. `ENCAPS`: ek, then m. `DECAPS`: c, then dk.
    outbound : out
        `KEYGEN`: dk, then ek. `ENCAPS`: c, then the key. `DECAPS`: the key. Between words the
        payload is zero.
    refused : out
        One word in place of the answer, once all of the input has been taken. It names the check
        that failed. A rejected ciphertext is not a refusal: it gives another key.
    steps : out, no back-pressure
        A bit for each step that is running, whenever that changes. It may be left open.
    """

    command: stream.Interface
    inbound: stream.Interface
    outbound: stream.Interface
    refused: stream.Interface
    steps: stream.Interface

    def __init__(
        self,
        p: ParameterSet,
        style: Style,
        *,
        butterflies: int | None,
        multipliers: int,
        multiplier_dsps: bool,
        fold: int,
    ) -> None:
        self._p, self._fold, self._in_dsps = p, fold, multiplier_dsps
        self._engine = Engine(
            RING,
            replace(style, padded=True),
            lanes=LANES,
            butterflies=butterflies,
            slots=2 * p.k,
            most_terms=p.k + 1,
            halved=multipliers == LANES,
            dsp_products=multiplier_dsps,
            unreduced=True,
        )
        self.__doc__ = f"The bits of `steps`, lowest first: {', '.join(step_names(p))}."
        super().__init__(
            {
                "command": In(stream.Signature(Operation)),
                "inbound": In(stream.Signature(WORD_BITS)),
                "outbound": Out(stream.Signature(WORD_BITS)),
                "refused": Out(stream.Signature(Refusal)),
                "steps": Out(flow(len(step_names(p)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        # The wipe and each operation start from a reset of all but the signals of this method.
        m, inner, operations = Module(), Module(), plan(self._p)
        wiping = Signal(init=1)
        chosen = Signal(len(Operation))
        restart = Signal()
        control = Control(inner, Job, operations, [wiping, *chosen])
        failed = self._build(inner, m, control, wiping, chosen)
        m.submodules.inner = ResetInserter(restart)(inner)

        command, refused = self.command, self.refused
        ending = delayed_flag(inner, control.complete | failed, 1) & ~restart
        m.d.sync += restart.eq(ending)
        with m.If(ending):
            m.d.sync += [wiping.eq(~wiping), chosen.eq(0)]
        m.d.comb += command.ready.eq(~(wiping | chosen.any() | restart | refused.valid))
        with m.If(refused.ready):
            m.d.sync += refused.valid.eq(0)
        with m.If(ending & failed):
            m.d.sync += refused.valid.eq(1)
            with m.If(chosen[Operation.ENCAPS.value]):
                m.d.sync += refused.payload.eq(Refusal.MODULUS)
            with m.Else():
                m.d.sync += refused.payload.eq(Refusal.HASH)
        with m.If(command.valid & command.ready):
            m.d.sync += chosen.eq(Cat(command.payload == op for op in Operation))
            with m.If(Value.cast(command.payload) >= len(Operation)):
                m.d.sync += [refused.valid.eq(1), refused.payload.eq(Refusal.COMMAND)]

        running = Cat(control.in_step(name) for name in step_names(self._p))
        m.d.sync += [
            self.steps.payload.eq(running),
            self.steps.valid.eq(running != self.steps.payload),
        ]
        return m

    def _build(
        self, m: Module, outer: Module, control: Control, wiping: Value, chosen: Value
    ) -> Value:
        """Returns a flag that rises if a check of the key fails."""
        p = self._p
        store = Store(
            m, control, [step for steps in plan(p).values() for step in steps], Map(p).words
        )
        store.load(self.inbound)
        store.send(self.outbound)
        hashing = Hashing(m, outer, control, store, p, self._fold)
        arithmetic = Arithmetic(m, control, p, self._engine, hashing, store)
        arithmetic.pack(wiping, in_dsps=self._in_dsps)
        m.d.sync += self._engine.divert.eq(wiping | chosen[Operation.KEYGEN.value])

        failed = Signal()
        is_bad = store.differs | (arithmetic.is_unreduced & chosen[Operation.ENCAPS.value])
        with m.If(
            Settings(m, control, Job.UNPACK).flag(lambda step: step.refuses, "checks") & is_bad
        ):
            m.d.sync += failed.eq(1)
        return failed
