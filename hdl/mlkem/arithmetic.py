"""Feeds the engine from the samplers and the memory, and packs what it gives."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.blocks.counters import Count
from hdl.blocks.gearboxes import join
from hdl.blocks.logic import lookup, split
from hdl.blocks.packing import Packer, Unpacker
from hdl.blocks.scheduler import Control, ask
from hdl.matvec.engine import Engine
from hdl.mlkem.compression import Compressor, Decompressor
from hdl.mlkem.hashing import Hashing
from hdl.mlkem.parameters import LANES, PAIRS, RING, ParameterSet, Q
from hdl.mlkem.plans import Job, Source
from hdl.mlkem.settings import Settings
from hdl.mlkem.store import Store
from hdl.ntt.interface import Op
from hdl.sampling.samplers import SMALL_NOISE_BITS, noise_residue
from hdl.streams import delayed_flag, registered


class Arithmetic:
    """`is_unreduced` rises once a 12-bit coefficient of q or more has been unpacked."""

    def __init__(
        self,
        m: Module,
        control: Control,
        p: ParameterSet,
        engine: Engine,
        hashing: Hashing,
        store: Store,
    ) -> None:
        self._m, self._control, self._p = m, control, p
        self._engine, self._hashing, self._store = engine, hashing, store
        m.submodules.engine = engine
        #: Compressed depths come first, so that their indices serve the compressor too.
        self._depths = [*p.depths[1:], RING.bits]
        self.is_unreduced = Signal()
        plain, self._decompressed = self._unpack()
        self._transform()
        self._multiply(plain)

    def _depth(self, settings: Settings) -> Signal:
        return settings.number(lambda step: self._depths.index(step.depth), "depth", 2)

    def _counted(
        self, settings: Settings, step: Value, each: int = 1
    ) -> tuple[Signal, Signal, Value]:
        """Counts `count` runs of `each`. Gives the run, whether more are due, and the end."""
        m = self._m
        run = Signal(range(2 * self._p.k), name="run")
        due = Signal()
        ends_run = Count(m, each, step).wraps
        ends = ends_run & (run == settings.number(lambda s: s.count - 1, "last_run"))
        m.d.sync += due.eq(settings.start | (due & ~ends))
        with m.If(ends_run):
            m.d.sync += run.eq(Mux(ends, 0, run + 1))
        return run, due, ends

    def _unpack(self) -> tuple[stream.Interface, stream.Interface]:
        """Returns the pairs of 12 bits as they are, and the others decompressed."""
        m, settings, reader = (
            self._m,
            Settings(self._m, self._control, Job.UNPACK),
            self._store.first,
        )
        m.submodules.unpacker = unpacker = Unpacker([LANES * depth for depth in self._depths])
        m.submodules.decompressor = decompressor = Decompressor(self._depths[:-1])
        m.d.comb += [
            unpacker.width.eq(self._depth(settings)),
            unpacker.start.eq(settings.start),
            unpacker.words.payload.eq(reader.words.payload),
            unpacker.words.valid.eq(reader.words.valid & settings.active),
        ]
        ask(m, reader.start, settings.start)
        ask(m, reader.words.ready, unpacker.words.ready & settings.active)
        self._control.finish(delayed_flag(m, reader.ends & settings.active, 1), Job.UNPACK)

        items, plain = unpacker.items, stream.Signature(LANES * RING.bits).create()
        is_plain = items.payload.width == len(self._depths) - 1
        m.d.comb += [
            plain.payload.eq(items.payload.bits),
            plain.valid.eq(items.valid & is_plain),
            decompressor.i.payload.bits.eq(items.payload.bits[-LANES * self._p.du :]),
            decompressor.i.payload.depth.eq(items.payload.width),
            decompressor.i.valid.eq(items.valid & ~is_plain),
            items.ready.eq(Mux(is_plain, plain.ready, decompressor.i.ready)),
        ]
        with m.If(plain.valid & Cat(value >= Q for value in split(plain.payload, RING.bits)).any()):
            m.d.sync += self.is_unreduced.eq(1)
        return plain, decompressor.o

    def _transform(self) -> None:
        m, control, engine = self._m, self._control, self._engine
        settings, jobs = Settings(m, control, Job.FORWARD, Job.INVERSE), engine.jobs
        is_inverse = settings.flag(lambda step: Job.INVERSE in step.jobs, "is_inverse")
        slot, due, issued = self._counted(settings, jobs.valid & jobs.ready)
        m.d.comb += [
            jobs.valid.eq(due),
            jobs.payload.op.eq(Op(Mux(is_inverse, Op.INVERSE, Op.FORWARD))),
            jobs.payload.slot.eq(slot),
        ]
        control.finish(issued, Job.INVERSE)

        settings, polynomials = Settings(m, control, Job.FORWARD), engine.polynomials
        taking = delayed_flag(m, polynomials.valid & polynomials.ready, 1)
        control.finish(self._counted(settings, taking, PAIRS)[-1], Job.FORWARD)
        is_unpacked = settings.flag(lambda step: step.source is Source.UNPACKED, "is_unpacked")
        noise, unpacked = self._hashing.secret_noise, self._decompressed
        residues = Cat(
            noise_residue(sample, Q) for sample in split(noise.payload, SMALL_NOISE_BITS)
        )
        m.d.comb += [
            polynomials.payload.eq(Mux(is_unpacked, unpacked.payload, residues)),
            polynomials.valid.eq(Mux(is_unpacked, unpacked.valid, noise.valid)),
        ]
        ask(m, unpacked.ready, polynomials.ready & is_unpacked)
        ask(m, noise.ready, polynomials.ready & ~is_unpacked)

    def _multiply(self, plain: stream.Interface) -> None:
        """In key generation a row has one more term: its ê, times one."""
        m, k, hashing = self._m, self._p.k, self._hashing
        settings, terms = Settings(m, self._control, Job.PRODUCTS), self._engine.terms
        adds_noise = settings.flag(lambda step: step.adds_noise, "adds_noise")
        column = Signal(range(k + 1))
        is_noise, is_last = column == k, column == Mux(adds_noise, k, k - 1)
        starting = delayed_flag(m, terms.valid & terms.ready, 1)
        row, due, ends = self._counted(settings, starting & is_last)
        self._control.finish(ends, Job.PRODUCTS)
        with m.If(starting):
            m.d.sync += column.eq(Mux(is_last, 0, column + 1))
        source = Mux(is_noise, Source.ONES, settings.number(lambda step: step.source, "source"))
        needs_entry = source == Source.MATRIX
        # A term takes far longer than these registers do to follow the counters.
        m.d.sync += [
            terms.valid.eq(due & (~needs_entry | hashing.has_entry)),
            terms.payload.slot.eq(Mux(is_noise & due, k + row, column)),
            terms.payload.first.eq(column == 0),
            terms.payload.last.eq(is_last),
            terms.payload.frees.eq(settings.flag(lambda step: step.frees, "frees")),
        ]
        m.d.comb += hashing.takes_entry.eq(starting & needs_entry)

        current, offered = Signal(2), registered(m, source)
        with m.If(terms.valid & terms.ready):
            m.d.sync += current.eq(offered)
        factors = self._engine.factors
        with m.If(current[Source.MATRIX.bit_length() - 1]):
            join(m, hashing.matrix, factors)
        with m.Elif(current[Source.UNPACKED.bit_length() - 1]):
            join(m, plain, factors)
        with m.Else():
            m.d.comb += [factors.payload.eq(1), factors.valid.eq(1)]

    def pack(self, is_wiping: Value, *, in_dsps: bool) -> None:
        """Transforms are packed as they are; results, after their additions, are compressed."""
        m, engine = self._m, self._engine
        settings = Settings(m, self._control, Job.PACK)
        depth, taking = self._depth(settings), Signal()
        _, due, ends = self._counted(settings, taking, PAIRS)
        takes = {
            source: due & settings.flag(lambda step, s=source: step.source is s, "takes")
            for source in (Source.RESULTS, Source.SPECTRA, Source.SUMS)
        }
        adding, sums = self._add(settings, takes[Source.RESULTS])
        m.submodules.compressor = compressor = Compressor(
            self._depths[:-1], sums[0].range, in_dsps=in_dsps
        )
        m.submodules.packer = packer = Packer([LANES * depth for depth in self._depths])
        plain = (takes[Source.SPECTRA] & engine.spectra.valid) | (
            takes[Source.SUMS] & engine.sums.valid
        )
        m.d.comb += [
            taking.eq(adding | plain),
            engine.sums.ready.eq(takes[Source.SUMS] | is_wiping),
            compressor.depth.eq(depth),
            compressor.i.payload.eq(Cat(total.value for total in sums)),
            compressor.i.valid.eq(delayed_flag(m, adding, sums[0].stage)),
            packer.width.eq(depth),
            self._store.packed.eq(packer.word),
            self._store.packed_halves.eq(packer.halves),
        ]
        pair = Mux(takes[Source.SUMS], engine.sums.payload, engine.spectra.payload.values)
        m.d.sync += [
            packer.items.valid.eq(plain | compressor.o.valid),
            packer.items.payload.eq(Mux(compressor.o.valid, compressor.o.payload, pair)),
        ]
        latency = sums[0].stage + compressor.latency + 1 + packer.latency
        self._control.finish(delayed_flag(m, ends, latency), Job.PACK)

    def _add(self, settings: Settings, wanted: Value) -> tuple[Value, list[Term]]:
        """Returns when a pair is taken, and its sums, which q keeps from going below zero.

        Decryption gives w - v for the standard's v - w, since one bit of compression is symmetric.
        """
        m, results = self._m, self._engine.results
        noise, unpacked = self._hashing.error_noise, self._decompressed
        adds_noise = settings.flag(lambda step: step.adds_noise, "adds_noise")
        has_unpacked = settings.flag(lambda step: step.adds_unpacked, "has_unpacked")
        subtracts = settings.flag(lambda step: step.adds_unpacked < 0, "subtracts")
        others = wanted & (noise.valid | ~adds_noise) & (unpacked.valid | ~has_unpacked)
        adding = others & results.valid
        m.d.comb += results.ready.eq(others)
        ask(m, noise.ready, adding & adds_noise)
        ask(m, unpacked.ready, adding & has_unpacked)

        pipe, residues, eta = Pipeline(), Range.residues(Q), self._p.eta2
        sums = []
        for result, sample, other in zip(
            split(results.payload, RING.bits),
            split(noise.payload, SMALL_NOISE_BITS),
            split(unpacked.payload, RING.bits),
            strict=True,
        ):
            # In decryption ~v + 1 stands for -v. Otherwise the unpacked value is at most ⌈q/2⌉.
            offset = Mux(adds_noise, lookup(sample, RING.bits, _plus_q), Q + 1)
            signed = Mux(has_unpacked, Cat(other, 0) ^ subtracts.replicate(len(other) + 1), 0)
            addend = pipe.add(
                pipe.register(pipe.input(Range(Q - eta, Q + eta), offset)),
                pipe.register(pipe.input(Range(-Q, Q // 2 + 1), signed)),
                span=Range(1, Q + eta + Q // 2 + 1),
            )
            sums.append(pipe.register(pipe.add(addend, pipe.input(residues, result))))
        pipe.emit(m)
        return adding, sums


def _plus_q(sample: int) -> int:
    sign = 1 << SMALL_NOISE_BITS - 1
    return (sample ^ sign) - sign + Q
