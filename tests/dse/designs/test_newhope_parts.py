import hashlib
from functools import cache, partial
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.core.errors import BadInput
from dse.designs.keccak import Keccak
from dse.designs.reconcile import Reconcile
from dse.designs.sampler import Sampler
from dse.sim import compiled, interpreted

Q = 12289
slow = partial(pytest.param, marks=pytest.mark.slow)


@cache
def runner(design):
    return partial(compiled.run, design.netlist())


def ask(design, **request):
    return design.answer(request, runner(design))


@pytest.mark.parametrize(
    ("fold", "cycles"),
    [(1, 24), (2, 48), (4, 120), slow(8, 216), slow(16, 408)],
)
def test_keccak_matches_hashlib_around_each_block_boundary(fold, cycles):
    design = Keccak(fold=fold)
    trace = interpreted.run(design.circuit(), design.bench())
    assert design.figures(trace)["cycles_block"] == cycles


@given(st.binary(max_size=400), st.integers(1, 400))
def test_keccak_matches_hashlib_on_any_message(message, length):
    shake = ask(Keccak(), op="shake128", message=message.hex(), length=length)
    assert shake["digest"] == hashlib.shake_128(message).hexdigest(length)
    sha3 = ask(Keccak(), op="sha3_256", message=message.hex())
    assert sha3["digest"] == hashlib.sha3_256(message).hexdigest()


@pytest.mark.parametrize(
    ("design", "latency"),
    [
        (Sampler(), 4),
        (Sampler(kind="parse"), 5),
        (Reconcile(), 9),
        (Reconcile(role="bob", copies=2), 9),
    ],
    ids=repr,
)
def test_a_part_passes_its_bench_at_a_word_a_cycle(design, latency):
    phases = list(design.bench())
    cycles = design.figures(runner(design)(phases))["cycles"]
    assert cycles == len(phases[0].feed["operands"]) + latency


def test_parse_matches_the_authors_cases(vectors):
    known = vectors("newhope_usenix")
    for case in known["parse_cases"] + known["transcripts"]:
        stream = hashlib.shake_128(bytes.fromhex(case["seed"])).hexdigest(14 * 168)
        samples = ask(Sampler(kind="parse"), op="sample", stream=stream)["samples"]
        assert [word % Q for word in samples[:1024]] == case["a_hat"]


def test_the_noise_follows_the_centred_binomial_distribution():
    count = 1 << 16
    stream = hashlib.shake_128(b"distribution").hexdigest(4 * count)
    samples = np.array(ask(Sampler(), op="sample", stream=stream)["samples"])
    # The tails from ±10 are pooled, so that each of the 21 classes expects over 50 samples.
    classes = np.clip(np.arange(-16, 17), -10, 10) + 10
    expected = np.bincount(classes, [comb(32, k) / 2**32 * count for k in range(33)])
    seen = np.bincount(np.clip(samples, -10, 10) + 10)
    assert ((seen - expected) ** 2 / expected).sum() < 45.3  # χ² with 20 degrees, at p = 0.001
    assert samples.var() == pytest.approx(8, rel=0.02)
    assert abs(np.corrcoef(samples[:-1], samples[1:])[0, 1]) < 4 / count**0.5


def columns(cases, name):
    return np.array([case[name] for case in cases]).T.ravel().tolist()


def test_helprec_matches_the_authors_cases_ties_included(vectors):
    cases = vectors("newhope_usenix")["helprec_cases"]
    assert "coset_tie" in columns(cases, "kind")
    x, dither = columns(cases, "x"), columns(cases, "dither")
    answer = ask(Reconcile(role="bob", copies=2), op="helprec", x=x, dither=dither)
    assert (answer["r"], answer["key_bits"]) == (columns(cases, "r"), columns(cases, "key_bit"))


def test_rec_matches_the_authors_cases_ties_included(vectors):
    known = vectors("newhope_usenix")
    cases = known["rec_cases"] + known["helprec_cases"]
    assert "decode_tie" in columns(cases, "kind")
    answer = ask(Reconcile(), op="rec", x=columns(cases, "x"), r=columns(cases, "r"))
    assert answer["key_bits"] == columns(cases, "key_bit")


def test_two_copies_take_an_odd_number_of_groups():
    answer = ask(Reconcile(role="bob", copies=2), op="helprec", x=[0] * 4, dither=[0])
    assert (answer["r"], answer["key_bits"]) == ([0] * 4, [1])


@pytest.mark.parametrize(
    ("design", "given", "cause"),
    [
        (Keccak(), {"op": "shake128", "message": "", "length": 0}, "length is 0"),
        (Keccak(), {"op": "sha3_256", "message": "abc"}, "hexadecimal"),
        (Sampler(), {"op": "sample", "stream": "00"}, "multiple of 8"),
        (Reconcile(), {"op": "helprec"}, "needs role=bob"),
        (Reconcile(), {"op": "rec", "x": [1, 2, 3]}, "multiple of 4"),
        (Reconcile(), {"op": "rec", "x": [0] * 4, "r": [0, 0, 0, 4]}, r"r\[3\] is 4"),
    ],
)
def test_a_bad_request_names_its_cause(design, given, cause):
    with pytest.raises(BadInput, match=cause):
        design.answer(given, None)
