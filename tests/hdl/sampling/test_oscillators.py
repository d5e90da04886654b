import numpy as np
import pytest
from amaranth.sim import Simulator

from dse.designs.trng import Trng
from dse.flows import ecp5, xc7
from dse.flows.base import Subject
from hdl.errors import ParameterError
from hdl.sampling.health import DETECTION_CYCLES, proportion_cutoff, repetition_cutoff
from hdl.sampling.oscillators import RingSampler

RINGS, WIDTH, TREE_DEPTH = 32, 64, 3


def jittery_rings(cycles, jitter):
    """Square waves of 2 to 4 periods a cycle, whose phases walk by `jitter` periods a cycle."""
    draw = np.random.RandomState(2009)
    steps = draw.uniform(2, 4, RINGS) + jitter * draw.standard_normal((cycles, RINGS))
    return (steps.cumsum(axis=0) % 1 < 0.5).astype(np.int64)


def sample(levels, ready=lambda cycle: True):
    """The cycle in which each word was first offered, and its bits; and the alarm's cycles."""
    sampler, words, alarms = RingSampler(RINGS, WIDTH), [], []

    async def bench(ctx):
        offered = None
        for cycle, rings in enumerate(levels @ (1 << np.arange(RINGS))):
            ctx.set(sampler.rings, int(rings))
            ctx.set(sampler.random.ready, ready(cycle))
            alarms.extend([cycle] * ctx.get(sampler.alarm.valid))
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
    return words, alarms


def test_each_bit_is_the_parity_of_one_cycles_levels_and_is_used_once():
    levels = jittery_rings(2400, jitter=0.02)
    parities = (levels.sum(axis=1) % 2).tolist()
    words, alarms = sample(levels, ready=lambda cycle: cycle % 23 == 0)
    assert (len(words) >= 8, alarms) == (True, [])
    used_until = 1024  # the start-up test's bits are not given out
    for offered, bits in words:
        end = offered - TREE_DEPTH - DETECTION_CYCLES
        assert bits == parities[end - WIDTH : end]
        assert end - WIDTH >= used_until
        used_until = end


@pytest.mark.parametrize("locks_at", [0, 700, 1180, 1233, 1236, 1237, 1238, 1300])
def test_rings_that_lock_raise_the_alarm_for_good_and_give_no_locked_bit(locks_at):
    levels = jittery_rings(1800, jitter=0.02)
    # For a while every ring follows the first, so that they cancel.
    levels[locks_at : locks_at + 200] = levels[locks_at : locks_at + 200, :1]
    words, alarms = sample(levels)
    assert alarms == [*range(alarms[0], 1800)] and locks_at < alarms[0] <= locks_at + 85
    assert all(offered - TREE_DEPTH - DETECTION_CYCLES <= locks_at for offered, _ in words)
    assert bool(words) == (locks_at > 1024)


def test_a_biased_source_with_short_runs_fails_the_proportion_test():
    levels = np.zeros((1300, RINGS), dtype=np.int64)
    levels[9::10, 0] = 1
    words, alarms = sample(levels)
    assert (words, 900 < alarms[0] < 1024) == ([], True)


def test_the_cutoffs_are_those_of_the_standards_examples():
    """SP 800-90B, section 4.4.1, and the binary column of its Table 2."""
    assert repetition_cutoff(2.0, 20) == 11
    cutoffs = [proportion_cutoff(entropy, 20) for entropy in (0.2, 0.4, 0.6, 0.8, 1)]
    assert cutoffs == [941, 840, 748, 664, 589]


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
