import math

import pandas as pd
import pytest

from dse.studies import families

FRODO_II = {"n": 570, "q": 2048, "nbar": 1, "mbar": 256, "key_bits": 1, "distribution": "chi2"}


def row(design, **figures):
    common = {"target": "asic", "status": "ok", "device": "cells", "area": 10, "fmax_mhz": 100}
    return {"design": design, **common, "power_mw": 2} | figures


def frodo(**changes):
    unit = {"lanes": 1, "multiplier": "filianore", "role": "alice", "skip_zeros": False}
    counts = {"cycles": 1000, "bytes_read": 9000, "bytes_written": 1000}
    return row("frodo", **FRODO_II | unit | counts | changes)


NEWHOPE = row("r-filianore", n=1024, cycles=2000, bytes_read=3000, bytes_written=2000)
BINARY = row("brlwe", n=256, q=256, arch="xie", u=1, cycles=256, cycles_io=750)


def results(*rows):
    return pd.DataFrame(rows)


def test_binary_schemes_take_core_svp_where_it_is_below_the_quoted_security():
    security = families.schemes()["security"]
    assert security[["BRLWE-256", "BRLWE-512"]].tolist() == pytest.approx([50, 118], abs=0.5)
    others = security[["Frodo-I", "Frodo-II", "NewHope"]].tolist()
    assert others == pytest.approx([130, 124, 255], abs=1)


def test_failure_is_that_of_all_256_bits():
    failure = families.schemes()["failure_log2"]
    assert failure["Frodo-II"] == pytest.approx(-36.6, abs=0.1)
    assert failure["BRLWE-512"] == pytest.approx(-17.9 + 8, abs=0.1)


def test_a_binary_job_is_two_operations_with_their_loading():
    [cost] = families.costs(results(BINARY), "asic").to_dict("records")
    assert (cost["cycles"], cost["time_us"], cost["atp"], cost["energy_nj"]) == (1500, 15, 150, 30)
    assert cost["computing_nj"] == pytest.approx(10.24)
    assert cost["traffic_kb"] == 2 * (3 * 256 + 32) / 1000


@pytest.mark.parametrize(
    "change",
    [
        {"skip_zeros": True, "hazards": "its time depends on the secret [skip_zeros]"},
        {"role": "bob"},
        {"n": 16},
        {"status": "unverified"},
        {"target": "ecp5"},
        {"device": "other cells"},
    ],
)
def test_a_cheaper_row_for_another_job_or_flow_does_not_compete(change):
    table = families.overview(results(frodo(), NEWHOPE, frodo(cycles=1, **change)))
    assert table.at["Frodo-II", "energy_nj"] == 20


def test_break_even_is_the_price_of_a_byte_that_levels_the_totals():
    # Frodo-II saves 20 nJ and moves 5 kB more. The binary core is ahead in both.
    price = families.break_even(results(frodo(), NEWHOPE, BINARY))["break-even (pJ a byte)"]
    assert price["Frodo-II"] == 4
    assert math.isnan(price["BRLWE-256"])


def test_the_plot_can_be_drawn_without_any_rows(tmp_path):
    figure = families.cost_plot(results(frodo(status="wrong")))
    figure.savefig(tmp_path / "empty.svg")
    assert not any(len(points.get_offsets()) for points in figure.axes[0].collections)


def test_the_answer_ranks_names_ties_and_passes_over_a_weak_winner():
    text = families.answer(results(frodo(cycles=1900), NEWHOPE, BINARY | {"power_mw": 0.2}))
    assert "BRLWE-256 is lowest, at 3 nJ. Then Frodo-II at 13×, NewHope at 13×." in text
    assert "BRLWE-256 has 50 bits" in text
    assert "**Frodo-II and NewHope tie in energy, within 20%**" in text
    assert "**Area-time on ECP5:** these results lack the rows of two schemes" in text
