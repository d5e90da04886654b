import math

import pandas as pd
import pytest

import dse
from dse.results.area import convention, derived

COUNTS = {"luts": 1000, "ffs": 3000, "dsps": 2, "brams": 3, "cycles": 600, "fmax_mhz": 150.0}


@pytest.mark.parametrize(
    ("name", "target", "area"),
    [
        ("default", "ecp5", 1000 + 1500 + 200 + 450),
        ("default", "xc7", 1000 + 1500 + 200 + 450),
        ("occupied", "ecp5", 3000 + 200 + 450),
        ("Occupied", "xc7", 1500 + 200 + 450),
        ("ens", "xc7", 250 + 375 + 200 + 300),
        ("ens", "ecp5", None),
    ],
)
def test_each_named_convention(name, target, area):
    found = derived(COUNTS | {"target": target}, convention(name))
    assert (found["area"], found["time_us"], found["atp"]) == (area, 4, area and 4 * area)
    assert found["convention"] == name.lower()


def test_a_figure_that_lacks_a_count_is_missing_and_not_zero():
    assert derived(COUNTS | {"fmax_mhz": None})["atp"] is None
    assert derived(COUNTS | {"ffs": None})["area"] is None


def test_other_weights_leave_standard_cells_alone():
    rows = pd.DataFrame([COUNTS, COUNTS | {"luts": math.nan, "nand2": 77}])
    weights = dse.Weights(dsps=400, brams=0)
    assert [*dse.with_metrics(rows, weights)["atp"]] == [3300 * 4, 77 * 4]
    assert str(weights) == "area = luts + 0.5·ffs + 400·dsps"


@pytest.mark.parametrize(
    "weights", [{"dsps": -1}, {"ffs": math.nan}, dict.fromkeys(("luts", "ffs", "dsps", "brams"), 0)]
)
def test_weights_that_give_no_area_are_bad_input(weights):
    with pytest.raises(dse.BadInput, match="weight"):
        dse.Weights(**weights)
