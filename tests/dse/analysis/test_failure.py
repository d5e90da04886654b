import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from dse.analysis.failure import exact_failure, gaussian_failure, threshold_failure
from dse.core.errors import BadInput
from dse.reference import frodo
from dse.reference.noise import Noise

FRODO_I = {"n": 752, "q": 2**15, "distribution": "chi1", "key_bits": 4, "entries": 64}
FRODO_II = {"n": 570, "q": 2**11, "distribution": "chi2", "key_bits": 1, "entries": 256}


@pytest.mark.parametrize(
    ("method", "frodo_i", "frodo_ii"),
    [
        (exact_failure, -40.7, -36.6),
        (threshold_failure, -34.1, -30.1),
        (gaussian_failure, -34.6, -30.6),
    ],
)
def test_the_papers_sets(method, frodo_i, frodo_ii):
    assert method(**FRODO_I).per_key == pytest.approx(frodo_i, abs=0.06)
    assert method(**FRODO_II).per_key == pytest.approx(frodo_ii, abs=0.06)


@pytest.mark.parametrize(("q", "key_bits"), [(8, 1), (16, 1), (16, 2)])
def test_it_equals_a_count_over_every_case(q, key_bits):
    chance = {-2: 0.1, -1: 0.2, 0: 0.4, 1: 0.2, 2: 0.1}
    v, total = np.arange(q), 0
    for samples in itertools.product(chance, repeat=5):
        s1, e, e1, s, e2 = samples
        w = (v - s1 * e + e1 * s - e2) % q
        key = frodo.reconciled(w, frodo.hints(v, q, key_bits), q, key_bits)
        total += math.prod(map(chance.get, samples)) * np.mean(key != frodo.rounded(v, q, key_bits))
    assert 2 ** exact_failure(1, q, [4, 2, 1], key_bits=key_bits).per_entry == pytest.approx(total)


@pytest.mark.parametrize(("q", "key_bits"), [(9, 1), (13, 1), (23, 2), (30, 2)])
def test_it_is_exact_for_a_modulus_that_is_no_power_of_two(q, key_bits):
    keys, chance = 1 << key_bits, {-2: 0.1, -1: 0.2, 0: 0.4, 1: 0.2, 2: 0.1}

    def fails(v, w):
        bobs, alices = Fraction(v * keys, q), Fraction(w % q * keys, q)
        hint = math.floor(2 * bobs) % 2
        reconciled = math.floor(alices + Fraction(1 + 2 * hint, 4))
        return (math.floor(bobs + Fraction(1, 2)) - reconciled) % keys != 0

    share = {e: np.mean([fails(v, v - e) for v in range(q)]) for e in range(-10, 11)}
    total = sum(
        math.prod(map(chance.get, (s1, e, e1, s, e2))) * share[s1 * e - e1 * s + e2]
        for s1, e, e1, s, e2 in itertools.product(chance, repeat=5)
    )
    assert 2 ** exact_failure(1, q, [4, 2, 1], key_bits=key_bits).per_entry == pytest.approx(total)


def test_monte_carlo_exchanges_on_weakened_parameters_fail_as_often_as_predicted():
    n, q, key_bits, exchanges = 24, 256, 2, 60_000
    noise, random = Noise.of("chi1"), np.random.default_rng(2019)
    s, e, s1, e1 = random.choice(noise.values, (4, exchanges, n), p=noise.probabilities)
    e2 = random.choice(noise.values, exchanges, p=noise.probabilities)
    a = random.integers(0, q, (exchanges, n, n), dtype=np.uint8)
    b, b1 = np.einsum("xij,xj->xi", a, s) + e, np.einsum("xi,xij->xj", s1, a) + e1
    v, w = ((s1 * b).sum(axis=1) + e2) % q, (b1 * s).sum(axis=1) % q
    alices = frodo.reconciled(w, frodo.hints(v, q, key_bits), q, key_bits)
    failures = np.count_nonzero(alices != frodo.rounded(v, q, key_bits))

    expected = exchanges * 2 ** exact_failure(n, q, noise, key_bits=key_bits).per_entry
    assert expected > 2000
    assert abs(failures - expected) < 3 * math.sqrt(expected)
    # The run is large enough to tell reconciliation from the plain threshold of Eq. 1.
    assert (
        exchanges * 2 ** threshold_failure(n, q, noise, key_bits=key_bits).per_entry > 2 * failures
    )


def test_probabilities_stop_at_zero_and_at_one():
    assert exact_failure(2, 2**15, "d1").per_key == -math.inf
    assert exact_failure(752, 64, "chi1", entries=256).per_key == 0


@pytest.mark.parametrize("change", [{"n": 0}, {"q": 63}, {"key_bits": 14}, {"entries": 0}])
def test_bad_parameters_are_named(change):
    with pytest.raises(BadInput, match=str(*change.values())):
        exact_failure(**FRODO_I | change)
