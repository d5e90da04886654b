"""The offset butterfly gives the very words of the paper's four cases, not only congruent ones."""

import random
from itertools import product

import pytest
from amaranth.sim import Simulator

from hdl.ntt.kuo.butterfly import OffsetButterfly

Q = 12289


def k_red_2x(c):
    return 9 * (c % 4096) - 3 * (c // 4096 % 4096) + c // 4096**2


def section_3_2(u, v, twiddle):
    low, high = 3 * (u % 4096) - u // 4096, k_red_2x(v * twiddle)
    if v * twiddle & 2048:
        return [low + high, low - high + 4 * Q]
    return [low + high + 2 * Q, low - high + 2 * Q]


def operands():
    """The ends of K-RED's range, and products at each corner of the two low limbs."""
    corners = [(0, 0), (2047, 1), (2048, 1), (4095, 1), (4095, 4096), (2048, 8191), (4095, 4097)]
    corners += [(0xFFFF, Q - 1), (0xFFFF, 0xFFFF)]
    draw = random.Random(11).getrandbits
    return [
        *((u, *pair) for u, pair in product((0, 0xFFF, 0xF000, 0xFFFF), corners)),
        *((draw(16), draw(16), draw(16)) for _ in range(300)),
    ]


@pytest.mark.parametrize("layer", [True, False])
def test_outputs_are_exact_at_the_declared_latencies(layer):
    unit, cases, products, sums = OffsetButterfly(), operands(), [], []

    async def bench(ctx):
        ctx.set(unit.layer, layer)
        for u, v, factor in cases + cases[: unit.layer_latency + 1]:
            ctx.set(unit.values, [u, v])
            ctx.set(unit.factors, [unit.unit if layer else factor, factor])
            products.append([ctx.get(word) for word in unit.products])
            sums.append([ctx.get(~word) for word in unit.sums])
            await ctx.tick()

    simulator = Simulator(unit)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()

    for cycle, (u, v, factor) in enumerate(cases):
        if layer:
            due = cycle + unit.layer_latency
            assert [sums[due][0], sums[due + 1][1]] == section_3_2(u, v, factor)
        else:
            expected = [k_red_2x(value * factor) + Q for value in (u, v)]
            assert products[cycle + unit.product_latency] == expected
