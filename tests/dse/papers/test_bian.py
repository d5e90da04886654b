import math

import pandas as pd
import pytest

import dse
from dse.papers import Verdict, bian
from dse.papers.bian import explore, rows, tables


@pytest.fixture(scope="module")
def results():
    return dse.load_results("bian")


def claim(results, start):
    [found] = [each for each in bian.claims(results) if each.statement.startswith(start)]
    return found


def with_energy_of_r_filianore(results, ratio):
    """Results in which Frodo-II, skipping zeros, takes `ratio` times R-Filianore's energy."""
    frodo = rows.measured(results, "F-II", skip_zeros=True)["energy_nj"]
    energy = results["energy_nj"].mask(results["design"] == "r-filianore", frodo / ratio)
    return results.assign(energy_nj=energy)


def test_the_equations_give_table_6_as_printed():
    recomputed = tables.recomputed()
    assert recomputed["cycles"].tolist() == pytest.approx([613_632, 471_390, 571_520, 19_456], 2e-3)
    for column in ("latency_g1_ms", "latency_gmax_ms", "energy_g1_nj", "energy_gmax_nj"):
        for unit in ("F-I", "F-II"):
            printed = tables.printed().at[unit, column]
            # The table rounds g, and for Frodo-I leaves out Eq. 2's term for the error.
            assert recomputed.at[unit, column] == pytest.approx(printed, rel=3e-3)


def test_the_simulated_counts_are_the_equations(results):
    measured, recomputed = tables.measurements(results), tables.recomputed()
    for column in ("cycles", "read_kib", "write_kib"):
        assert measured[column].tolist() == pytest.approx(recomputed[column].tolist(), rel=0.025)


def test_every_table_has_a_claim_and_the_shipped_rows_decide_them_all(results):
    claims = bian.claims(results)
    assert {f"Table {k}" for k in range(1, 7)} <= {each.where for each in claims}
    assert not any(check.lacks_results for each in claims for check in each.checks)


def test_the_shipped_rows_fill_every_further_table(results):
    for table in (explore.pipelines, explore.on_every_target, explore.work_split):
        assert table(results).notna().all(axis=None)


@pytest.mark.parametrize(
    ("ratio", "verdict", "words"),
    [
        (0.5, Verdict.HOLDS, "Yes, on this flow"),
        (1.15, Verdict.UNDECIDED, "It depends on the pipelines"),
        (1.3, Verdict.UNDECIDED, "Not on this flow"),
    ],
)
def test_the_verdict_on_energy_follows_the_rows(results, ratio, verdict, words):
    # A pipeline costs Frodo-II 8% more. Another cell library cannot contradict the paper.
    changed = with_energy_of_r_filianore(results, ratio)
    assert claim(changed, "Frodo-II takes slightly").verdict == verdict
    assert bian.answer(changed).startswith(f"**{words}")


@pytest.mark.parametrize(("ratio", "verdict"), [(9, Verdict.HOLDS), (11, Verdict.UNDECIDED)])
def test_the_same_order_means_within_ten_times(results, ratio, verdict):
    assert claim(with_energy_of_r_filianore(results, ratio), "Alice's energy").verdict == verdict


def test_rows_that_are_not_verified_decide_nothing(results):
    wrong = results.assign(status="wrong")
    assert claim(wrong, "Frodo-II takes slightly").verdict == Verdict.UNDECIDED
    assert "dse sweep bian" in bian.answer(wrong)


def test_a_ratio_never_mixes_two_libraries(results):
    device = results["device"].mask(results["design"] == "r-filianore", "another")
    ratios = tables.ratios(results.assign(device=device))["measured"]
    assert math.isnan(ratios["area, R-F / F-I"])
    assert ratios["energy, F-Rec / F-I"] > 1


def test_a_row_is_found_whatever_the_frames_index(results):
    doubled = pd.concat([results[::-1], results])
    row = rows.measured(doubled, "F-Rec", "xc7", lanes=4, style="replicated")
    assert (row["nbar"], row["lanes"], row["style"], row["target"]) == (8, 4, "replicated", "xc7")


def test_what_alice_saves_bob_pays(results):
    work = explore.work_split(results)
    assert work.at[1, "Bob"] / work.at[8, "Bob"] == pytest.approx(8, rel=0.02)
    assert work.at[8, "Alice"] / work.at[1, "Alice"] == pytest.approx(7.45, rel=0.01)
    assert work["both"].idxmin() == 8


def test_every_erratum_is_confirmed_by_its_computation():
    assert [each.where for each in bian.errata() if not each.confirmed] == []


def test_memory_traffic_moves_the_papers_tie_towards_the_ratio_of_bytes(results):
    ratios = explore.with_memory(results).iloc[:, 0]
    moved = 781.1 * 0.7271 / 1.178 + 1.081
    assert ratios[0] == pytest.approx(34.97 / 35.04)
    assert ratios[1] == pytest.approx((34.97 + moved) / (35.04 + 89.23 + 61.87))
