import numpy as np
import pytest
from amaranth.sim import Simulator

from dse.designs.trng import Trng
from dse.flows import ecp5, xc7
from dse.flows.base import Subject
from hdl.errors import ParameterError
from hdl.sampling.oscillators import RingSampler

RINGS, WIDTH, TREE_DEPTH = 32, 64, 3


def jittery_rings(cycles, jitter):
    """Square waves of 2 to 4 periods a cycle, whose phases walk by `jitter` periods a cycle."""
    draw = np.random.RandomState(2009)
    steps = draw.uniform(2, 4, RINGS) + jitter * draw.standard_normal((cycles, RINGS))
    return (steps.cumsum(axis=0) % 1 < 0.5).astype(np.int64)


def sample(levels, ready):
    """The cycle in which each word was first offered, and its bits."""
    sampler, words = RingSampler(RINGS, WIDTH), []

    async def bench(ctx):
        offered = None
        for cycle, rings in enumerate(levels @ (1 << np.arange(RINGS))):
            ctx.set(sampler.rings, int(rings))
            ctx.set(sampler.random.ready, ready(cycle))
            if ctx.get(sampler.random.valid):
                offered = offered or cycle
                if ready(cycle):
                    word = ctx.get(sampler.random.payload)
                    words.append((offered, [word >> bit & 1 for bit in range(WIDTH)]))
                    offered = None
            await ctx.tick()

    simulator = Simulator(sampler)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return words


def test_each_bit_is_the_parity_of_one_cycles_levels_and_is_used_once():
    levels = jittery_rings(700, jitter=0.02)
    parities = (levels.sum(axis=1) % 2).tolist()
    words = sample(levels, ready=lambda cycle: cycle % 23 == 0)
    assert len(words) >= 8
    used_until = 0
    for offered, bits in words:
        end = offered - TREE_DEPTH
        assert bits == parities[end - WIDTH : end]
        assert end - WIDTH >= used_until
        used_until = end


def test_modelled_jitter_gives_balanced_and_uncorrelated_bits():
    bits = np.concatenate([bits for _, bits in sample(jittery_rings(4200, 0.02), lambda _: True)])
    bound = 4 / len(bits) ** 0.5
    assert abs(2 * bits.mean() - 1) < bound
    assert abs(np.corrcoef(bits[:-1], bits[1:])[0, 1]) < bound


@pytest.mark.parametrize(
    ("target", "flow", "kind", "pins"),
    [
        pytest.param("xc7", xc7, "LUT1", ("I0", "O"), marks=pytest.mark.slow),
        ("ecp5", ecp5, "LUT4", ("A", "Z")),
    ],
)
def test_synthesis_leaves_every_ring_intact(target, flow, kind, pins):
    design = Trng()
    synthesis = flow.FLOW().synthesise(Subject(design, design.netlist(target)))
    cells = synthesis.netlist()["modules"]["top"]
    follows = dict(
        (cell["connections"][pin][0] for pin in pins)
        for cell in cells["cells"].values()
        if cell["type"] == kind and "keep" in cell["attributes"]
    )
    assert len(follows) == 3 * RINGS
    assert all(follows[follows[follows[net]]] == net != follows[net] for net in follows)


def test_rings_need_an_odd_length_and_an_fpga():
    with pytest.raises(ParameterError, match="would not oscillate; try 5"):
        Trng(inverters=4)
    with pytest.raises(ParameterError, match="need an FPGA target"):
        Trng().circuit_for("asic")
