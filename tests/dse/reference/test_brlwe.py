import flint
import numpy as np
import pytest

from dse.reference import brlwe


@pytest.mark.parametrize(("n", "q"), [(4, 4), (256, 256), (512, 128), (1024, 65536)])
def test_multiply_add_agrees_with_flint(n, q):
    random = np.random.default_rng(n)
    a, b, c = (random.integers(top, size=n).tolist() for top in (q, 2, q))
    modulus = flint.fmpz_poly([1, *[0] * (n - 1), 1])
    exact = (flint.fmpz_poly(a) * flint.fmpz_poly(b) + flint.fmpz_poly(c)) % modulus
    assert brlwe.multiply_add(a, b, c, q) == [int(exact[i]) % q for i in range(n)]


def test_the_middle_half_decodes_to_one():
    assert brlwe.decode([0, 63, 64, 191, 192, 255], 256) == [0, 0, 1, 1, 0, 0]
