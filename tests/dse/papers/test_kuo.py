import pytest

import dse
from dse.analysis.selection import figures
from dse.papers import Verdict, kuo


@pytest.fixture(scope="module")
def results():
    return dse.load_results("newhope")


def test_the_headline_ratios_recompute_to_these_values():
    recomputed = kuo.tables.headline_ratios()["recomputed"].tolist()
    expected = [2895 / 151.6 * 3191 / 13833, 2895 / 151.6 * 10284 / 39582]
    expected += [19.096, 137.86, 222.30, 1.378, 2.414]
    assert recomputed == pytest.approx(expected, rel=1e-3)


def test_every_erratum_is_confirmed():
    assert [erratum.where for erratum in kuo.errata() if not erratum.confirmed] == []


def test_the_shipped_rows_decide_every_measured_figure(results):
    checks = [check for claim in kuo.claims(results) for check in claim.checks]
    assert [check.what for check in checks if check.lacks_results] == []


def test_the_shipped_rebuild_is_within_a_tenth_of_the_papers_cycles(results):
    measured = kuo.tables.table3(results)["cycles, measured"].tolist()
    assert measured == pytest.approx([6900, 10_300, 2800], rel=0.1)


@pytest.mark.parametrize(("role", "paper"), [("alice", 18_756 * 9700), ("bob", 20_826 * 10_300)])
def test_the_default_routes_and_takes_a_quarter_of_the_papers_luts_by_cycles(results, role, paper):
    point = dse.design("newhope", role=role).parameters()
    assert figures(kuo.tables.rows(results, "newhope", "ecp5", **point))["fmax_mhz"] >= 120
    row = figures(kuo.tables.rows(results, "newhope", "xc7", **point))
    assert row["dsps"] <= 8
    assert row["luts"] * row["cycles_io"] <= paper / 4


def test_results_without_newhope_leave_the_measured_claims_open(results):
    others = results.loc[results["design"] == "sampler"].dropna(axis=1, how="all")
    others = others.assign(time_us=None, atp=None, fmax_mhz=None)
    assert kuo.claims(others)[2].verdict is Verdict.UNDECIDED
    assert "lack" in kuo.explore.on_size(others)
    assert "lack" in kuo.explore.on_the_paper(others)
