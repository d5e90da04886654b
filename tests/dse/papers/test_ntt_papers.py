"""Nguyen's claims, and those of Kuo on the NTT."""

import math

import numpy as np
import pandas as pd
import pytest

import dse
from dse.designs.operands import seeded_residues
from dse.papers import Verdict, kuo_ntt, nguyen
from dse.papers.kuo_ntt.algorithms import powers
from dse.papers.nguyen.algorithm import ntt_mode
from dse.papers.ntt_rows import measured
from dse.reference import polynomials
from hdl.ntt.nguyen.block import lane_range
from hdl.rings import RINGS


@pytest.fixture(scope="module")
def results():
    return dse.load_results("ntt-papers")


def verdicts(module, results):
    return {claim.where: claim.verdict for claim in module.claims(results)}


@pytest.mark.parametrize("module", [kuo_ntt, nguyen])
def test_every_erratum_is_confirmed(module):
    assert [erratum.where for erratum in module.errata() if not erratum.confirmed] == []


@pytest.mark.parametrize(("name", "bits"), [("newhope", 17), ("qtesla", 34), ("ml-dsa", 35)])
def test_corrected_algorithm_1_is_a_transform_within_the_lanes(name, bits):
    ring = RINGS[name]
    a = seeded_residues("a", ring.n, ring.q)
    twisted = np.array(a) * powers(ring.root, ring.n, ring.q) % ring.q
    assert lane_range(ring.q).width == bits
    spectrum = ntt_mode(ring, twisted, field_bits=bits)
    assert spectrum.tolist() == polynomials.evaluate(a, ring.q, ring.root)


def test_a_measured_count_of_dsps_is_judged_and_not_a_recomputed_one(results):
    checks = {check.what: check for claim in nguyen.claims(results) for check in claim.checks}
    assert (checks["qTESLA: DSPs"].measured, checks["qTESLA: DSPs"].finding) == (16, "open")


def test_the_answer_includes_the_count_that_is_furthest_off(results):
    assert "Dilithium takes 19% more" in nguyen.answer(results)


def test_verdicts_follow_the_measured_cycles(results):
    assert verdicts(nguyen, results)["Table II, time"] is Verdict.HOLDS
    slower = results.assign(cycles_butterflies=results["cycles_butterflies"] * 2)
    assert verdicts(nguyen, slower)["Table II, time"] is Verdict.IN_PART
    assert verdicts(kuo_ntt, results)["Section 3.2, order reverse"] is Verdict.HOLDS
    no_saving = results.assign(cycles=2616)
    assert verdicts(kuo_ntt, no_saving)["Section 3.2, order reverse"] is Verdict.UNDECIDED


def test_table_2_keeps_the_three_kinds_of_number_apart(results):
    table = kuo_ntt.table2(results)
    assert table["cycles, published"].tolist() == [2616, 132, 1024, 1330]
    assert table.at["pipelined NTT", "cycles, recomputed"] == 2486
    total, *parts = table["cycles, measured"]
    assert total == sum(parts) != 2486


def test_a_row_counts_only_if_it_is_verified_and_has_the_papers_parameters(results):
    assert measured(results, "xc7", arch="kuo")["dsps"] == 8
    assert measured(results, "xc7", arch="kuo", butterflies=1)["dsps"] == 2
    assert measured(results, "xc7", arch="kuo", ring="falcon1024")["dsps"] == 8
    for others in (results.assign(status="wrong"), results.query("butterflies != 4")):
        assert math.isnan(measured(others, "xc7", arch="kuo")["dsps"])


def test_results_without_these_cores_say_so():
    others = pd.DataFrame({"design": ["modmul"], "target": ["ecp5"], "status": ["ok"]})
    assert verdicts(nguyen, others)["Table III"] is Verdict.UNDECIDED
    assert verdicts(kuo_ntt, others)["Appendix A"] is Verdict.ADDS_UP
    assert nguyen.tables.on_one_flow(others).empty
    assert kuo_ntt.scaling(others).empty
    assert nguyen.answer(others).count("lack") == 3
