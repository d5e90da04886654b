"""The `modmul` and `butterfly` designs."""

from functools import partial

import pytest

from dse import load_results
from dse.core.errors import BadInput
from dse.designs.butterfly import Butterfly
from dse.designs.modmul import Modmul
from dse.results.ranking import rank
from dse.sim import simulate
from dse.studies.reducers import units
from hdl.errors import ParameterError

REDUCERS = ["barrett", "division", "filianore", "kred", "kred2x", "montgomery"]
GOLDILOCKS = 2**64 - 2**32 + 1


def ask(design, **request):
    return design.answer(request, lambda x: simulate(design.circuit(), x, simulator="amaranth"))


@pytest.mark.parametrize("dsp_constants", [False, True])
def test_the_barrett_case_that_one_correction_gets_wrong(dsp_constants):
    design = Modmul(q=0x7FE01001, reducer="barrett", dsp_constants=dsp_constants)
    assert ask(design, a=[0x6E63593A], b=[0x6E63593A])["c"] == [364272609]


@pytest.mark.parametrize("reducer", REDUCERS)
@pytest.mark.parametrize("q", [3, 257, 12289, GOLDILOCKS])
def test_no_scale_factor_reaches_the_user(q, reducer):
    """Products mod 3 and mod 257 fit one DSP, and have shorter pipelines than the rest."""
    a = [0, 1, q - 1, q - 1, q // 2, q // 3]
    b = [q - 1, 1, 1, q - 1, q // 2 + 1, q - 2]
    design = Modmul(q=q, reducer=reducer)
    circuit = design.circuit()
    answer = design.answer({"a": a, "b": b}, partial(simulate, circuit, simulator="amaranth"))
    assert answer["c"] == [x * y % q for x, y in zip(a, b, strict=True)]
    assert answer["cycles"] == len(a) + circuit.latency


@pytest.mark.parametrize("reducer", REDUCERS)
@pytest.mark.parametrize("adders_per_stage", [1, 2, 4])
def test_butterfly_on_every_product_of_a_small_modulus(reducer, adders_per_stage):
    q = 13
    cases = [((b * w + 5 * b) % q, b, w) for b in range(q) for w in range(q)]
    design = Butterfly(q=q, reducer=reducer, adders_per_stage=adders_per_stage)
    answer = ask(design, **dict(zip("abw", map(list, zip(*cases, strict=True)), strict=True)))
    assert answer["x"] == [(a + w * b) % q for a, b, w in cases]
    assert answer["y"] == [(a - w * b) % q for a, b, w in cases]


def test_a_product_in_the_fabric_takes_no_multiplier():
    design = Modmul(q=7681, dsp_product=False)
    assert "$mul" not in design.netlist().rtlil
    assert "$mul" in Modmul(q=7681).netlist().rtlil
    assert ask(design, a=[7680, 1234], b=[7680, 4321])["c"] == [1, 1234 * 4321 % 7681]


@pytest.mark.parametrize("reducer", ["barrett", "montgomery"])
def test_constant_products_take_multipliers_only_when_asked(reducer):
    def multipliers(dsp_constants):
        design = Butterfly(reducer=reducer, dsp_constants=dsp_constants)
        return design.netlist().rtlil.count("cell $mul")

    assert multipliers(False) == 1
    assert multipliers(True) >= 3


def test_auto_follows_the_form_of_the_modulus():
    assert Butterfly(q=12289).reducer == "kred"
    # 2^31 - 1 = k·2 + 1, so each step of K-RED would remove one bit.
    assert Butterfly(q=2**31 - 1).reducer != "kred"


@pytest.mark.parametrize(("family", "name"), [(Butterfly, "butterfly"), (Modmul, "modmul")])
def test_auto_ties_with_the_best_that_was_measured(family, name):
    rows = units(load_results("reducers"), name)
    assert rows["q"].nunique() == 5
    for q, group in rows.groupby("q"):
        assert family(q=int(q)).reducer in set(rank(group).winners["reducer"])


def test_bad_parameters_and_operands():
    with pytest.raises(ParameterError, match="q=15 is not an odd prime"):
        Modmul(q=15)
    with pytest.raises(ParameterError, match="kred has no constant products"):
        Modmul(reducer="kred", dsp_constants=True)
    with pytest.raises(BadInput, match="b has 1 entries, but needs 2"):
        ask(Modmul(), a=[1, 2], b=[3])
    with pytest.raises(BadInput, match=r"a\[1\] is 12289, outside the range"):
        ask(Modmul(), a=[1, 12289], b=[3, 4])
