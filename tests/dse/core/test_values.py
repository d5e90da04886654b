import shlex

import pytest

from dse import designs
from dse.core import values
from dse.core.errors import BadInput
from dse.core.values import words
from tests.dse.toys import Toy


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("12289", 12289),
        (12289.0, 12289),
        ("0X3001", 12289),
        ("0b101", 5),
        ("007", 7),
        ("12_289", 12289),
        ("8,380,417", 8380417),
        ("8 380 417", 8380417),
        ("3 × 2^12 + 1", 12289),
        ("2^23−2^13+1", 8380417),
        ("2**64-2**32+1", 18446744069414584321),
        ("-5", -5),
    ],
)
def test_whole_numbers(given, expected):
    assert values.integer(given, "q") == expected


@pytest.mark.parametrize(
    "given",
    ["", "1.5", "12.289", "1,2", "1e3", "2²³", "2^", "2^-1", "9^9^9", "len('ab')", True, 1e19],
)
def test_what_is_no_whole_number(given):
    with pytest.raises(BadInput, match=r"q=.* is not a whole number"):
        values.integer(given, "q")


@pytest.mark.parametrize("given", ["2^99999999999", "2^256", "9" * 10_000, "2^200*2^200"])
def test_huge_numbers_are_not_worked_out(given):
    with pytest.raises(BadInput, match="too large") as caught:
        values.integer(given, "q")
    assert len(str(caught.value)) < 120


def test_parameters_are_read_by_their_types():
    point = designs.create(Toy, {"WIDTH": "2^4", "step": "Auto", "fault": "Off_By_One", "label": 7})
    assert point == Toy(width=16, step=3, fault="off-by-one", label="7")
    assert designs.create(Toy, {"fault": "Fine"}).fault == "none"
    assert designs.create("modmul", {"dsp-product": "No"}).dsp_product is False


@pytest.mark.parametrize("name", designs.names())
def test_a_point_is_rebuilt_from_the_words_in_its_row(name):
    family = designs.family(name)
    for changes in ({}, *family.variants):
        point = designs.create(name, {**family.small, **changes})
        given = values.assignments(shlex.split(words(point.parameters())))
        assert designs.create(name, given) == point
