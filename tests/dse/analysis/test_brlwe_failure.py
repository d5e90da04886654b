from itertools import product

import numpy as np
import pytest

from dse.analysis.brlwe_failure import (
    exact_failure,
    failure_by_position,
    simulated_failure,
)
from dse.core.errors import BadInput
from dse.reference import brlwe
from hdl.errors import ParameterError


@pytest.mark.parametrize(("q", "centred"), [*product([4, 8, 16], [True, False])])
def test_the_exact_rates_are_those_of_every_possible_key_and_error(q, centred):
    n = 4
    binary = list(product([0, 1], repeat=n))
    products = np.array([brlwe.multiply_add(r, e, [0] * n, q) for r in binary for e in binary])
    noise = products[:, None, None] + products[None, :, None] + np.array([[0], [1]])
    received = (noise - centred * brlwe.noise_offset(n)) % q
    wrong = ((q // 4 <= received) & (received < 3 * q // 4)).mean(axis=(0, 1, 2))
    assert failure_by_position(n, q, centred=centred) == pytest.approx(wrong)


@pytest.mark.parametrize(("n", "q"), [(256, 128), (512, 128)])
def test_trials_agree_with_the_exact_rate(n, q):
    exact, seen = exact_failure(n, q), simulated_failure(n, q, 3000)
    assert seen.bit == pytest.approx(exact.bit, rel=0.2)
    assert seen.bit < seen.message <= exact.message


@pytest.mark.parametrize(("n", "q"), [*product([256, 512], [128, 256])])
def test_without_the_offset_half_of_the_bits_are_wrong(n, q):
    assert exact_failure(n, q, centred=False).bit == pytest.approx(0.5, abs=0.005)


def test_bad_parameters_are_refused():
    with pytest.raises(ParameterError, match="q=100"):
        exact_failure(256, 100)
    with pytest.raises(BadInput, match="trials=0"):
        simulated_failure(256, 256, 0)
