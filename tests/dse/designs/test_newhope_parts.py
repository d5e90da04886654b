import hashlib
from functools import cache, partial
from math import comb

import numpy as np
import pytest

from dse.core.errors import BadInput
from dse.designs.keccak import Keccak
from dse.designs.reconcile import Reconcile
from dse.designs.sampler import Sampler
from dse.sim import compiled

Q = 12289


@cache
def runner(design):
    return partial(compiled.run, design.netlist())


def ask(design, **request):
    return design.answer(request, runner(design))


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
