import hashlib

import numpy as np
import pytest

from dse.core.errors import BadInput
from dse.reference import frodo
from dse.reference.noise import DISTRIBUTIONS, Noise


def test_a_matches_the_reference_code(vectors):
    [case] = vectors("frodo_ccs16")["cases"]
    a = frodo.expand(bytes.fromhex(case["seed"]), 752, 2**15)
    assert hashlib.sha256(a.astype("<u2").tobytes()).hexdigest() == case["A_sha256"]


def test_a_smaller_a_is_a_corner_of_a_larger_one():
    seed = bytes(range(16))
    assert np.array_equal(
        frodo.expand(seed, 10, 2048), frodo.expand(seed, 16, 2**15)[:10, :10] % 2048
    )


def test_rounding_matches_the_reference_code(vectors):
    for case in vectors("frodo_ccs16")["rounding_cases"]:
        x = case["x"]
        assert frodo.rounded(x, 2**15, 4) == case["round"]
        assert frodo.hints(x, 2**15, 4) == case["hint"]
        assert [frodo.reconciled(x, h, 2**15, 4) for h in (0, 1)] == [case["rec0"], case["rec1"]]


def test_distributions_match_the_reference_code(vectors):
    for name, table in vectors("frodo_ccs16")["distributions"].items():
        noise = DISTRIBUTIONS[name.lower()]
        within = [noise.probabilities[abs(noise.values) <= k].sum() for k in range(noise.bound + 1)]
        assert within == pytest.approx([(t + 1) / (table["cdf"][-1] + 1) for t in table["cdf"]])


def test_evenly_spaced_words_sample_each_value_by_its_weight():
    words = (np.arange(4096, dtype="<u4") << 20).tobytes()
    counts = np.bincount(DISTRIBUTIONS["chi2"].sample(words) + 4)
    assert counts.tolist() == [1, 24, 248, 990, 1570, 990, 248, 24, 1]


def test_newhope_noise_has_variance_8():
    assert Noise.of("psi16").variance == pytest.approx(8)


@pytest.mark.parametrize("distribution", ["chi3", [1], [1, 0], [1, -1, 3], [1, float("nan")]])
def test_what_is_not_a_distribution_is_refused(distribution):
    with pytest.raises(BadInput, match="distribution"):
        Noise.of(distribution)
