import pytest

import dse
from dse.papers import Verdict, xie
from dse.papers.xie.tables import XIE, value


@pytest.fixture(scope="module")
def results():
    return dse.load_results("xie")


def test_the_trace_gives_table_4():
    traced = xie.circuit.table4()
    assert {row: tuple(traced.loc[row]) for row in traced.index} == xie.circuit.PRINTED_TABLE4


def test_the_arrays_have_table_5s_parts_but_for_their_registers():
    counts = xie.circuit.table5(16)
    excess = counts["elaborated"] - counts["recomputed"]
    assert excess[excess != 0].to_dict() == {
        ("ebrahimi", "register bits"): 1,
        ("xie u=1", "register bits"): 16,
        ("xie u=2", "register bits"): 16,
    }


def test_table_6_follows_from_its_own_inputs():
    for column, again in xie.tables.recomputed().items():
        printed = xie.tables.printed()[column].to_numpy()
        assert again.to_numpy() == pytest.approx(printed, rel=0.01, nan_ok=True)


def test_savings_take_area_and_time_from_the_same_rows(results):
    rows = results.query("n == 256 and target == 'ecp5' and u == 1").set_index("arch")
    saved = xie.tables.savings(results)["n = 256"]
    expected = 1 - rows.at["xie", "atp"] / rows.at["ebrahimi", "atp"]
    assert saved["ECP5", "area × time"] == pytest.approx(expected, abs=1e-5)
    assert saved["recomputed", "slices × delay"] == pytest.approx(0.578, abs=1e-3)


def test_the_array_is_no_larger_than_published(results):
    xc7 = xie.tables.measured(results, "xc7")
    assert value(xc7, 256, XIE, "luts") <= 3600
    assert value(xc7, 256, XIE, "ffs") == pytest.approx(2568, rel=0.05)


def test_overlapping_at_least_halves_area_time_back_to_back(results):
    ecp5 = xie.tables.measured(results, "ecp5")
    ours, theirs = (value(ecp5, 256, name, "atp_interval") for name in ("overlapped", XIE))
    assert ours <= theirs / 2
    rows = results.query("n == 256 and target == 'ecp5' and u == 1")
    assert rows["port_widths"].nunique() == 1


def test_shipped_results_leave_no_figure_without_its_row(results):
    assert not [c.what for claim in xie.claims(results) for c in claim.checks if c.lacks_results]


def test_results_without_these_rows_decide_nothing(results):
    others = results.assign(design="ntt").drop(columns=["u", "lanes", "cycles_interval"])
    assert xie.claims(others)[0].verdict == Verdict.UNDECIDED
    assert "lack the rows" in xie.findings.answer(others)
    assert "nan" not in xie.findings.answer(others)


def test_every_erratum_is_confirmed():
    assert [erratum.where for erratum in xie.errata() if not erratum.confirmed] == []
