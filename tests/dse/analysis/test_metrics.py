import math

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from dse.analysis import metrics

COUNTS = {"luts": 1000, "ffs": 500, "dsps": 2, "brams": 3, "cycles": 600, "fmax_mhz": 150.0}


def test_area_time_and_their_product():
    assert metrics.derived(COUNTS) == {"area": 1650, "time_us": 4, "atp": 6600}
    assert metrics.derived(COUNTS | {"fmax_mhz": None}) == {
        "area": 1650,
        "time_us": None,
        "atp": None,
    }
    assert metrics.derived(COUNTS | {"luts": None})["area"] is None


def test_other_weights_leave_standard_cells_alone():
    rows = pd.DataFrame([COUNTS, COUNTS | {"luts": math.nan, "area": 77}])
    weights = metrics.Weights(ffs=0.5, dsps=400, brams=0)
    assert [*metrics.with_metrics(rows, weights)["atp"]] == [2050 * 4, 77 * 4]
    assert str(weights) == "area = luts + 0.5·ffs + 400·dsps"


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3, st.booleans()), min_size=1, max_size=15))
def test_the_front_is_what_no_verified_row_of_the_same_problem_beats(points):
    rows = pd.DataFrame(points, columns=["n", "area", "time_us", "ok"], index=[0] * len(points))
    rows["status"] = ["ok" if ok else "unverified" for ok in rows["ok"]]

    def is_beaten(n, area, time):
        rivals = ((a, t) for m, a, t, ok in points if ok and m == n)
        return any(a <= area and t <= time and (a, t) != (area, time) for a, t in rivals)

    expected = [ok and not is_beaten(n, area, time) for n, area, time, ok in points]
    assert [*metrics.pareto(rows, by=["n"])] == expected


def test_the_best_row_comes_with_its_ties_and_is_verified():
    rows = pd.DataFrame({"atp": [106, 104, 100, 1, None], "status": ["ok"] * 3 + ["wrong", "ok"]})
    assert [*metrics.best(rows)["atp"]] == [100, 104]
