import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dse
from dse.results.ranking import rank


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3, st.booleans()), min_size=1, max_size=15))
def test_the_front_is_what_no_verified_row_of_the_same_problem_beats(points):
    rows = pd.DataFrame(points, columns=["n", "area", "time_us", "ok"], index=[0] * len(points))
    rows["status"] = ["ok" if ok else "unverified" for ok in rows["ok"]]

    def is_beaten(n, area, time):
        rivals = ((a, t) for m, a, t, ok in points if ok and m == n)
        return any(a <= area and t <= time and (a, t) != (area, time) for a, t in rivals)

    expected = [ok and not is_beaten(n, area, time) for n, area, time, ok in points]
    assert [*dse.pareto(rows)] == expected


def test_the_best_row_comes_with_its_ties_and_is_verified():
    rows = pd.DataFrame({"atp": [106, 104, 100, 1, None], "status": ["ok"] * 3 + ["wrong", "ok"]})
    assert [*rank(rows).winners["atp"]] == [100, 104]


def test_a_point_within_the_spread_of_the_best_ones_seeds_is_a_tie():
    clocks = {"fmax_mhz": [200, 180, 170], "fmax_min_mhz": [185, 170, None]}
    rows = pd.DataFrame(clocks | {"fmax_max_mhz": [210, 190, None]})
    assert [*rank(rows, "fmax_mhz").winners["fmax_mhz"]] == [200, 180]


def test_a_point_with_a_hazard_beats_none_without_and_wins_only_by_name():
    leaky = "its time depends on the secret [skip_zeros]"
    rows = pd.DataFrame({"area": [1, 2, 3], "time_us": [1, 2, 3], "hazards": [leaky, None, None]})
    assert [*dse.pareto(rows)] == [True, True, False]
    assert [*rank(rows, "area").fitting["area"]] == [2, 3]
    assert [*rank(rows, "area", named=["skip_zeros"]).fitting["area"]] == [1, 2, 3]


def test_every_shipped_problem_has_a_front_on_each_device_and_the_summary_marks_it():
    rows = dse.load_results()
    front = dse.pareto(rows)
    assert [*front] == [*dse.summary(rows)["pareto"]]
    contests = rows.loc[rows["status"] == "ok"].groupby(["problem", "target", "device"])
    for (_, target, _), group in contests:
        speed = "cycles" if target == "xc7" else "time_us"
        for order in (["area", speed], [speed, "area"]):
            best = group.sort_values(order).iloc[0]
            assert front[group.index[group["parameters"] == best["parameters"]]].any()


def test_the_columns_to_agree_on_may_be_one_name_and_must_exist():
    rows = pd.DataFrame({"area": [1, 2], "time_us": [1, 2], "reducer": ["kred", "barrett"]})
    assert [*dse.pareto(rows, by="reducer")] == [True, True]
    with pytest.raises(dse.BadInput, match="did you mean 'reducer'"):
        dse.pareto(rows, by="reducr")
