import math

import pytest

from dse import papers
from dse.core.errors import BadInput
from dse.papers import Check, Claim, Erratum, Verdict
from dse.results.published import iterative_peers

AGREES = Check("a", 100, measured=104)
DIFFERS = Check("b", 100, measured=106)
LACKING = Check("c", 100, recomputed=100, measured=math.nan)


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ([AGREES], Verdict.HOLDS),
        ([DIFFERS], Verdict.FAILS),
        ([AGREES, DIFFERS], Verdict.IN_PART),
        ([LACKING], Verdict.UNTESTABLE),
        ([LACKING, DIFFERS], Verdict.FAILS),
        ([Check("a", 100, recomputed=100.9)], Verdict.HOLDS),
        ([Check("a", 100, recomputed=102)], Verdict.FAILS),
        ([Check("a", 100, recomputed=90, measured=100)], Verdict.IN_PART),
        ([Check("a", 100, recomputed=100, measured=90)], Verdict.FAILS),
        ([Check("a", 100, measured=119, tolerance=0.2)], Verdict.HOLDS),
        ([Check("a", 100, measured=300, relation="at least")], Verdict.HOLDS),
        ([Check("a", 100, measured=90, relation="at least")], Verdict.FAILS),
        ([Check("a", 100, measured=300, relation="at most")], Verdict.FAILS),
        ([Check("a", -43, recomputed=-36.6, relation="at most")], Verdict.FAILS),
        ([Check("a", -43, recomputed=-43.3)], Verdict.HOLDS),
        ([Check("a", "n+1", recomputed="n")], Verdict.FAILS),
        ([Check("a", True, measured=True)], Verdict.HOLDS),
    ],
)
def test_verdict_rule(checks, verdict):
    assert Claim("Table 1", "It is so.", checks).verdict == verdict


def test_an_untestable_claim_must_say_why():
    with pytest.raises(ValueError, match="must say why"):
        Claim("Table 1", "It is so.")
    claim = Claim("Table 1", "It is so.", untested="It needs Vivado.")
    assert (claim.verdict, claim.reason) == (Verdict.UNTESTABLE, "It needs Vivado.")


def test_the_table_shows_wider_margins_and_lacking_rows():
    wide = Check("area", 8, measured=7, unit="×", relation="at least", tolerance=0.2)
    row = papers.claims_table([Claim("Table 1", "It is so.", [wide, DIFFERS, LACKING])]).iloc[0]
    assert (row["published"], row["measured"]) == ("≥ 8×", "7× (margin 20%)")
    assert row["why"].startswith("1 of 2 figures agree")
    assert "lack the rows for 1" in row["why"]


def test_an_erratum_that_does_not_recompute_blames_nobody():
    erratum = Erratum(where="Eq. 1", printed="1", recomputed="1", confirmed=False, remedy="")
    assert papers.errata_table([erratum]).iloc[0, -1] == "not confirmed"


def test_peers_have_the_area_time_of_their_raw_counts():
    best = iterative_peers().sort_values("atp").groupby("ring").first()
    assert best["atp"].to_dict() == pytest.approx(
        {
            "newhope": (2054 + 1887 / 2 + 1200 + 900) * 1295 / 115.8,
            "ml-kem": (4257 + 959 / 2 + 400 + 2700) * 233 / 109.3,
            "ml-dsa": (5204 + 3962 / 2 + 1600 + 1050) * 304 / 92.6,
        }
    )
    assert papers.peers("xc7")["time_us"].isna().all()


def test_unknown_table_suggests_the_closest():
    with pytest.raises(BadInput, match="did you mean 'xie_table6'"):
        papers.published("xie-table6")


def test_a_claim_that_holds_in_part_names_a_figure_that_differs():
    claim = Claim(
        "Table 1", "Both.", [Check("area", 10, measured=10), Check("time", 10, measured=20)]
    )
    assert claim.reason == "1 of 2 figures agree. The exception: “time”."
