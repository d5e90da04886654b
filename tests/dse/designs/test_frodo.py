from functools import partial

import numpy as np
import pytest

from dse.core.errors import BadInput
from dse.designs.frodo import Frodo
from dse.reference import frodo
from dse.reference.noise import Noise
from dse.sim import simulate
from hdl.errors import ParameterError

SEED = bytes(range(16))


def ask(design, simulator="auto", **request):
    return design.answer(
        request, lambda phases: simulate(design.circuit(), phases, simulator=simulator)
    )


def figures(design, simulator="auto"):
    return design.figures(simulate(design.circuit(), design.bench(), simulator=simulator))


def exchange(design, simulator="auto"):
    """Runs both parties on the array, and checks what they send against integer arithmetic."""
    n, q, nbar, mbar = design.n, design.q, design.nbar, design.mbar
    noise, random = Noise.of(design.distribution), np.random.default_rng(7)
    shapes = [(n, nbar), (n, nbar), (mbar, n), (mbar, n), (mbar, nbar)]
    s, e, s1, e1, e2 = (random.choice(noise.values, x, p=noise.probabilities) for x in shapes)
    run, a = partial(ask, design, simulator, seed=SEED.hex()), frodo.expand(SEED, n, q)

    b = run(op="offer", S=s.tolist(), E=e.tolist())["B"]
    bob = run(op="respond", B=b, S1=s1.tolist(), E1=e1.tolist(), E2=e2.tolist())
    alice = run(op="finish", S=s.tolist(), B1=bob["B1"], C=bob["C"])
    assert np.array_equal(b, (a @ s + e) % q)
    assert np.array_equal(bob["B1"], (s1 @ a + e1) % q)
    assert np.array_equal(bob["K"], frodo.rounded((s1 @ b + e2) % q, q, design.key_bits))
    return alice["K"], bob["K"]


def test_it_reproduces_the_reference_codes_exchange(vectors):
    [case] = vectors("frodo_ccs16")["cases"]
    design = Frodo(set="frodo-rec")
    assert ask(design, op="offer", **case)["B"] == case["B"]
    response = ask(design, op="respond", **case)
    assert [response[name] for name in ("B1", "C", "K")] == [case["B1"], case["C"], case["K"]]
    assert ask(design, op="finish", **case)["K"] == case["K"]


@pytest.mark.parametrize(
    "name",
    [
        "frodo-rec",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("frodo-i", "frodo-ii")),
    ],
)
def test_both_parties_agree_at_full_size(name):
    alice, bob = exchange(Frodo(set=name))
    assert alice == bob
    assert np.size(bob) * frodo.SETS[name].key_bits == 256


@pytest.mark.parametrize("skip_zeros", [False, True])
@pytest.mark.parametrize("style", ["shared", "replicated"])
@pytest.mark.parametrize("lanes", [2, 16])
def test_both_parties_agree_when_the_lanes_do_not_divide_the_matrices(lanes, style, skip_zeros):
    design = Frodo(n=7, nbar=3, mbar=5, lanes=lanes, style=style, skip_zeros=skip_zeros)
    alice, bob = exchange(design, "amaranth")
    assert alice == bob


@pytest.mark.parametrize(
    ("name", "lanes", "cycles", "term_bits"),
    [("frodo-i", 1, 613_632, 19), ("frodo-ii", 1, 471_390, 15), ("frodo-rec", 8, 571_520, 47)],
)
def test_alices_cycles_and_traffic_are_the_papers(name, lanes, cycles, term_bits):
    design = Frodo(set=name)
    found = figures(design)
    assert design.lanes == lanes
    assert found["cycles"] == pytest.approx(cycles, rel=0.002)
    assert found["cycles"] == found["cycles_offer"] + found["cycles_finish"]
    assert found["bytes_read"] == pytest.approx(cycles * term_bits / 8, rel=0.002)
    entries = (design.n + design.mbar) * design.nbar
    assert found["bytes_written"] == pytest.approx(entries * np.log2(design.q) / 8, abs=1)


def test_skipping_saves_the_share_of_zeros():
    every, skipping = (
        figures(Frodo(set="frodo-ii", skip_zeros=x))["cycles"] for x in (False, True)
    )
    assert skipping / every == pytest.approx(1 - 1570 / 4096, abs=0.04)


def test_only_skipping_makes_time_depend_on_the_secret():
    def cycles(skip_zeros, secret):
        design = Frodo(n=4, nbar=1, mbar=2, skip_zeros=skip_zeros)
        request = {"S": [[secret]] * 4, "B1": [[1, 2, 3, 4]] * 2, "C": [[0]] * 2}
        return ask(design, "amaranth", op="finish", **request)["cycles"]

    assert cycles(False, 0) == cycles(False, 6) == cycles(True, 6) > cycles(True, 0)


def test_only_replicated_lanes_speed_up_a_single_vector():
    def cycles(**array):
        return figures(Frodo(n=12, nbar=1, mbar=4, q=256, **array), "amaranth")["cycles"]

    assert cycles(lanes=1) == cycles(lanes=4, style="shared")
    assert cycles(lanes=1) / cycles(lanes=4, style="replicated") > 3.5


def test_bobs_bench_runs_both_of_his_products():
    found = figures(Frodo(n=8, nbar=2, mbar=3, lanes=1, role="bob"), "amaranth")
    drain = 2 * 2
    assert found["cycles"] == found["cycles_respond"] == 3 * (8 + 2) * (8 + 1) + drain


@pytest.mark.parametrize(
    "change",
    [{"q": 12289}, {"q": 2**17}, {"n": 0}, {"mbar": 5000}, {"lanes": 17}, {"key_bits": 14}],
)
def test_a_point_that_cannot_exist_names_its_parameter(change):
    with pytest.raises(ParameterError, match="{}={}".format(*change, *change.values())):
        Frodo(**change)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"S": [[1], [7]]}, r"S\[1\]\[0\] is 7, outside the range -6 to 6"),
        ({"S": [[1]]}, "S has 1 rows, but needs 2"),
        ({"E": [[1], [1, 2]]}, r"E\[1\] has 2 entries"),
        ({"E": "none"}, "E must be a list of 2 rows"),
        ({"seed": "00"}, "seed has 1 bytes, but needs 16"),
    ],
)
def test_bad_operands_are_named(change, cause):
    request = {"op": "offer", "seed": SEED.hex(), "S": [[1], [2]], "E": [[0], [0]]} | change
    with pytest.raises(BadInput, match=cause):
        ask(Frodo(n=2, nbar=1), **request)


@pytest.mark.parametrize("distribution", ["frodokem640", "frodokem976"])
def test_it_multiplies_by_every_secret_of_frodokems_noise(distribution):
    design = Frodo(n=25, nbar=1, mbar=1, key_bits=1, distribution=distribution)
    secret, seed = np.arange(-12, 13)[:, None], bytes(16)
    request = {"op": "offer", "seed": seed.hex(), "S": secret.tolist(), "E": (-secret).tolist()}
    a = frodo.expand(seed, 25, 1 << 15).astype(int)
    assert (
        design.answer(request, design.simulate)["B"] == ((a @ secret - secret) % (1 << 15)).tolist()
    )
