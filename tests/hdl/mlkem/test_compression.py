"""Compress and Decompress for every value and depth, against kyber-py."""

import pytest
from amaranth.sim import Simulator
from kyber_py.polynomials.polynomials import PolynomialRing

from hdl.arith.ranges import Range
from hdl.mlkem.compression import Compressor, Decompressor

ANY = PolynomialRing()([0])


def simulate(circuit, bench):
    simulator = Simulator(circuit)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize(("depths", "in_dsps"), [((10, 4, 1), True), ((11, 5, 1), False)])
def test_compression_rounds_as_the_standard_does_after_its_stated_latency(depths, in_dsps):
    circuit = Compressor(depths, Range(1, 8325), in_dsps=in_dsps)
    pairs = [(x, 8326 - x) for x in range(1, 4164)]

    async def bench(ctx):
        for index, depth in enumerate(depths):
            ctx.set(circuit.depth, index)
            seen = []
            for pair in [*pairs, *pairs[: circuit.latency]]:
                ctx.set(circuit.i.payload, pair)
                seen.append(ctx.get(circuit.o.payload))
                await ctx.tick()
            rounded = ([ANY._compress_ele(x % 3329, depth) for x in pair] for pair in pairs)
            assert seen[circuit.latency :] == [low | high << depth for low, high in rounded]

    simulate(circuit, bench)


@pytest.mark.parametrize("depths", [(10, 4, 1), (11, 5, 1)])
def test_decompression_rounds_as_the_standard_does_whatever_lies_below_the_values(depths):
    circuit, seen, wanted = Decompressor(depths), [], []

    async def bench(ctx):
        ctx.set(circuit.o.ready, 1)
        ctx.set(circuit.i.valid, 1)
        for index, depth in enumerate(depths):
            spare = 2 * (depths[0] - depth)
            for low in range(1 << depth):
                high = (1 << depth) - 1 - low
                bits = (low | high << depth) << spare | (1 << spare) - 1
                ctx.set(circuit.i.payload, {"bits": bits, "depth": index})
                wanted.append(
                    ANY._decompress_ele(low, depth) | ANY._decompress_ele(high, depth) << 12
                )
                seen.extend([ctx.get(circuit.o.payload)] * ctx.get(circuit.o.valid))
                await ctx.tick()
        while len(seen) < len(wanted):
            seen.append(ctx.get(circuit.o.payload))
            await ctx.tick()

    simulate(circuit, bench)
    assert seen == wanted
