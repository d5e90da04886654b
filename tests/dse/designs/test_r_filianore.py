from functools import partial

import pytest

from dse.core.errors import WrongResult
from dse.core.netlist import elaborate
from dse.designs.r_filianore import RFilianore
from dse.designs.r_filianore.schedule import Host
from dse.sim import compiled, simulate
from hdl.errors import ParameterError


@pytest.fixture(scope="module")
def ask():
    design = RFilianore()
    run = partial(compiled.run, elaborate(design.circuit()))
    return lambda **request: design.answer(request, run)


def test_transforms_match_newhopes_reference_code(ask, vectors):
    for case in vectors("newhope_usenix")["ntt_cases"]:
        assert ask(op="forward", a=case["x"])["c"] == case["ntt"]
        assert ask(op="inverse", a=case["x"])["c"] == case["invntt"]


def test_alice_matches_newhopes_reference_code(ask, vectors):
    for case in vectors("newhope_usenix")["transcripts"]:
        assert ask(op="offer", **case)["b_hat"] == case["b_hat"]
        assert ask(op="finish", **case)["v"] == case["v_alice"]


def test_each_step_takes_its_operations_and_one_drain_a_pass():
    design = RFilianore()
    figures = design.figures(simulate(design.circuit(), design.bench()))
    one_pass, transform = 1024 + 6, 10 * (512 + 6)
    steps = {"forward": 2 * transform, "inverse": transform}
    steps |= dict.fromkeys(("convert", "multiply_add", "multiply", "scale"), one_pass)
    assert {step: figures[f"cycles_{step}"] for step in steps} == steps
    assert figures["cycles"] == sum(steps.values()) == pytest.approx(19_456, rel=0.02)
    assert figures["bytes_read"] == (3 * 15_360 + 8 * 1024) * 14 // 8
    assert figures["bytes_written"] == (2 * 15_360 + 4 * 1024) * 14 // 8


def test_the_unit_without_a_pipeline_passes_its_bench():
    design = RFilianore(n=16, pipelined=False)
    figures = design.figures(simulate(design.circuit(), design.bench(), simulator="amaranth"))
    assert figures["cycles_inverse"] == 4 * (8 + 2)


def test_a_wrong_schedule_makes_no_bench(monkeypatch):
    monkeypatch.setattr(Host, "secret", Host.forward)
    with pytest.raises(WrongResult, match="textbook"):
        RFilianore(n=16).bench()


@pytest.mark.parametrize("n", [8, 1000, 4096])
def test_a_degree_with_no_transform_is_refused(n):
    with pytest.raises(ParameterError, match=f"n={n}"):
        RFilianore(n=n)
