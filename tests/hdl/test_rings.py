import pytest
from sympy import isprime, n_order

from hdl.errors import ParameterError
from hdl.rings import RINGS, Ring, nearest_prime


@pytest.mark.parametrize("name", RINGS)
def test_catalogue_roots_have_the_order_that_their_transform_needs(name):
    ring = RINGS[name]
    assert isprime(ring.q)
    assert n_order(ring.root, ring.q) == (ring.n if name == "ml-kem" else 2 * ring.n)
    assert Ring.of(ring.n, ring.q) == RINGS["falcon512" if name == "newhope512" else name]


def test_twiddles_start_as_the_standards_print_them():
    assert RINGS["ml-kem"].zetas[:5] == (1, 1729, 2580, 3289, 2642)
    assert RINGS["ml-dsa"].zetas[1:5] == (4808194, 3765607, 3761513, 5178923)


def test_ml_kem_has_no_512th_root_and_stops_a_layer_early():
    ring = Ring.of(256, 3329)
    assert (ring.complete, ring.layers) == (False, 7)


@pytest.mark.parametrize(
    ("n", "q", "root", "message"),
    [
        (1024, 12288, None, "q=12288 is not an odd prime; .* works is 12289"),
        (1024, -7, None, "q=-7 is not an odd prime"),
        (1024, 7681, None, "no root of unity of order 2048.* works is 12289"),
        (1024, 12289, 49, "root=49 has order 1024 mod 12289, but n=1024 needs order 2048"),
        (1024, 12289, 12289, "root=12289 is out of range"),
        (1000, 12289, None, "n=1000 is not a power of two; try n=1024"),
        (8, 17, None, "n runs from 16 to 65536"),
        (16, 2**64 + 13, None, r"must be below 2\^64"),
    ],
)
def test_an_impossible_ring_is_refused_with_its_cause(n, q, root, message):
    with pytest.raises(ParameterError, match=message):
        Ring.of(n, q, root)


@pytest.mark.parametrize("near", [1, 100, 5000, 2**20 + 3])
def test_the_suggested_prime_is_the_nearest(near):
    suitable = [q for q in range(65, 2 * near + 1000, 64) if isprime(q)]
    assert nearest_prime(near, 64) == min(suitable, key=lambda q: abs(q - near))


def test_the_suggested_prime_stays_below_the_limit():
    assert nearest_prime(2**64 - 1, 2**32) == 2**64 - 2**32 + 1


def test_newhope512_has_the_twiddles_of_newhopes_reference():
    # Its first gammas, as ref/precomp.c holds them, times 2^18.
    assert [zeta * 2**18 % 12289 for zeta in RINGS["newhope512"].zetas[1:4]] == [5315, 7965, 7373]
    assert RINGS["newhope512"].root == 10968 != RINGS["falcon512"].root
