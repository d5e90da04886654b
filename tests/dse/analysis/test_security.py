import pytest

from dse.analysis.security import core_svp
from dse.core.errors import BadInput


@pytest.mark.parametrize(
    ("model", "primal", "dual"),
    [("classical", 282, 281), ("quantum", 256, 255), ("plausible", 200, 199)],
)
def test_newhope_matches_its_authors_table(model, primal, dual):
    security = core_svp(1024, 12289, "psi16", model=model)
    assert (security.primal.block_size, security.dual.block_size) == (967, 962)
    assert (int(security.primal.bits), int(security.dual.bits)) == (primal, dual)


@pytest.mark.parametrize(
    ("n", "q", "noise", "bits"), [(752, 2**15, "chi1", 130), (570, 2048, "chi2", 124)]
)
def test_bians_sets(n, q, noise, bits):
    assert core_svp(n, q, noise).bits == pytest.approx(bits, abs=1)


def test_a_variance_stands_for_its_distribution():
    assert core_svp(256, 7681, 0.5) == core_svp(256, 7681, [2, 1])


def test_fewer_samples_make_the_attack_dearer():
    scarce = core_svp(570, 2048, "chi2", samples=200)
    assert scarce.dual.samples == 200
    assert scarce.bits > core_svp(570, 2048, "chi2").bits + 10


def test_a_huge_dimension_with_few_samples_does_not_overflow():
    assert core_svp(40_000, 2048, "chi2", samples=10).bits > 1000


def test_a_toy_is_broken_at_the_smallest_block():
    assert core_svp(16, 2048, "chi2").primal.block_size == 50


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"model": "quantom"}, "quantum"), ({"n": 0}, "n=0"), ({"distribution": 0.0}, "variance")],
)
def test_bad_parameters_are_named(change, cause):
    with pytest.raises(BadInput, match=cause):
        core_svp(**{"n": 570, "q": 2048, "distribution": "chi2"} | change)
