from itertools import product

import numpy as np
import pytest
from amaranth import ClockDomain, Module, Value
from amaranth.sim import Simulator

from dse.reference.brlwe import multiply_add
from dse.sim import Phase, simulate
from hdl.brlwe.ebrahimi import EbrahimiCore
from hdl.brlwe.folded import FoldedCore
from hdl.brlwe.overlapped import OverlappedCore
from hdl.brlwe.xie import XieCore

cores = pytest.mark.parametrize(
    "core",
    [XieCore, EbrahimiCore, OverlappedCore, lambda n, q: FoldedCore(n, q, max(n // 4, 2))],
    ids=["xie", "ebrahimi", "overlapped", "folded"],
)


def operands(n, q, count):
    random = np.random.default_rng(count)
    return [[random.integers(top, size=n).tolist() for top in (q, 2, q)] for _ in range(count)]


def streams(operations, q):
    feed = {port: [x for each in operations for x in each[i]] for i, port in enumerate("abc")}
    return feed, [x for each in operations for x in multiply_add(*each, q)]


async def drive(context, core, feed, cycles, is_ready=lambda cycle: True):
    """Offers every input all the time, and gives the words of W that leave."""
    waiting, seen = {port: list(words) for port, words in feed.items()}, []
    for cycle in range(cycles):
        context.set(core.w.ready, is_ready(cycle))
        for name, words in waiting.items():
            port = getattr(core, name)
            context.set(port.valid, bool(words))
            if words:
                context.set(Value.cast(port.payload), words[0])
                if context.get(port.ready):
                    words.pop(0)
        if context.get(core.w.valid) and is_ready(cycle):
            seen.append(context.get(core.w.payload.value))
        await context.tick()
    return seen


def run(core, bench):
    top = Module()
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core

    async def with_reset(context):
        await bench(context, domain.rst)

    simulator = Simulator(top)
    simulator.add_clock(1e-8)
    simulator.add_testbench(with_reset)
    simulator.run()


@cores
def test_every_b_of_a_small_ring(core):
    [(a, _, c)] = operands(4, 256, 1)
    feed, expected = streams([(a, b, c) for b in product([0, 1], repeat=4)], 256)
    phase = Phase("all", feed, {"w": len(expected)}, stalls=True)
    [seen] = simulate(core(4, 256), [phase], simulator="amaranth")
    assert [word % 256 for word in seen.outputs["w"]] == expected


@cores
def test_a_reset_in_any_cycle_leaves_nothing_behind(core):
    circuit, (first, second, wanted) = core(4, 256), operands(4, 256, 3)
    abandoned, _ = streams([first, second], 256)
    feed, expected = streams([wanted], 256)

    async def bench(context, reset):
        for cycles in range(1, 32):
            await drive(context, circuit, abandoned, cycles)
            context.set(reset, 1)
            await context.tick()
            context.set(reset, 0)
            assert await drive(context, circuit, feed, 36) == expected, f"after {cycles} cycles"

    run(circuit, bench)


@cores
def test_a_long_stall_of_the_output_loses_nothing(core):
    """The output queue is shorter than a polynomial, so the core itself has to stop."""
    circuit = core(32, 16)
    feed, expected = streams(operands(32, 16, 2), 16)

    async def bench(context, _):
        assert await drive(context, circuit, feed, 1500, lambda t: t % 400 > 250) == expected

    run(circuit, bench)
