"""The arithmetic that every NTT bench expects, against known answers and the definitions."""

import pytest

from dse.designs.operands import seeded_residues
from dse.reference import polynomials


def test_products_match_the_vectors(vectors):
    cases = vectors("polymul")["cases"]
    assert cases
    assert [polynomials.multiply(c["a"], c["b"], c["q"]) for c in cases] == [c["c"] for c in cases]


@pytest.mark.parametrize(("name", "q", "root"), [("mlkem", 3329, 17), ("mldsa", 8380417, 1753)])
def test_transforms_match_the_vectors(vectors, name, q, root):
    case = vectors(f"ntt_{name}")["cases"][0]
    assert polynomials.forward(case["a"], q, root) == case["a_hat"]
    assert polynomials.inverse(case["a"], q, root) == case["invntt_of_a"]
    assert polynomials.pointwise(case["a"], case["b"], q, root) == case["nttmul_of_a_b"]


@pytest.mark.parametrize(("q", "root"), [(97, 19), (17, 3)])
def test_both_routes_give_the_schoolbook_product(q, root):
    a, b = (seeded_residues(name, 16, q) for name in "ab")
    product = [
        sum(a[i] * b[k - i] * (1 if i <= k else -1) for i in range(16)) % q for k in range(16)
    ]
    assert polynomials.multiply(a, b, q) == product
    spectra = [polynomials.forward(x, q, root) for x in (a, b)]
    assert polynomials.inverse(polynomials.pointwise(*spectra, q, root), q, root) == product
