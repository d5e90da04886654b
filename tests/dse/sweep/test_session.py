"""What a sweep measures, keeps and reports. The target counts in place of synthesising."""

import errno
import shutil
from pathlib import Path

import pytest

import dse
from dse.core import cache
from dse.sweep import memo, results, session
from dse.sweep.rows import FIGURES

TABLE = Path("out", "results.csv")


@pytest.fixture
def run(here):
    def run(sweep, table=TABLE):
        here.jobs.clear()
        return session.run(sweep, table, executor=here, progress=False)

    return run


@pytest.fixture
def check(here):
    return lambda sweep: [*session.problems(sweep, TABLE, executor=here)]


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_row_has_parameters_figures_and_provenance(toys, run):
    [row] = run(toys({"width": 16}))
    assert [*row][:7] == ["design", "width", "step", "label", "vectors", "fault", "target"]
    assert (row["step"], row["status"], row["message"]) == (3, "ok", None)
    # Two registers deep; 16 + 100·1 + 150·2; 2 cycles at 50 MHz.
    assert (row["cycles"], row["area"], row["time_us"], row["atp"]) == (2, 416, 0.04, 16.64)
    assert row["port_widths"] == "i=16 o=16"
    assert row["tools"] == "amaranth=0.5.10"
    assert results.read_rows(TABLE) == [row]


def test_a_broken_circuit_is_wrong_and_has_no_figures(toys, run, counted):
    [row] = run(toys({"fault": "off-by-one"}))
    assert (row["status"], row["message"]) == ("wrong", "add: word 0 of o is 4, not 3")
    assert [row[figure] for figure in FIGURES] == [None] * len(FIGURES)
    assert counted() == []
    assert dse.load_results(TABLE)[[*FIGURES]].isna().all(axis=None)


def test_each_failure_is_a_row_that_says_why_and_the_sweep_goes_on(toys, run):
    rows = run(toys({"width": 2}, {"fault": "raise"}, {"width": 101}, {"vectors": 0}, {}))
    assert [row["status"] for row in rows] == ["invalid", "error", "no_fit", "unverified", "ok"]
    assert rows[0]["message"] == "width=2 is too narrow; try width=4"
    assert rows[1]["message"].startswith("KeyError: 'no such wire' (toys.py, line ")
    assert rows[2]["message"] == "needs 101 luts, but there are 100"
    assert [row["luts"] for row in rows] == [None, None, None, 8, 8]


def test_a_second_run_tries_only_the_errors_again(toys, run, here):
    sweep = toys({}, {"fault": "off-by-one"}, {"width": 101}, {"fault": "raise"})
    first = run(sweep)
    assert run(sweep) == first
    assert [job.point.parameters["fault"] for job in here.jobs] == ["raise"]


def test_names_and_test_vectors_are_no_reason_to_implement_again(toys, run, counted):
    rows = run(toys({}, {"label": "renamed"}, {"vectors": 9}, {"step": 5}))
    assert counted() == [8, 8]
    assert [row["flow_key"] == rows[0]["flow_key"] for row in rows] == [True, True, True, False]
    assert [r["verify_key"] == rows[0]["verify_key"] for r in rows] == [True, True, False, False]


def test_an_edited_family_is_verified_again(toys, run):
    assert run(toys({}))[0]["status"] == "ok"
    edit("toys.py", "1) + self.step)", "1) - self.step)")
    assert run(toys({}))[0]["status"] == "wrong"


def test_an_edit_to_the_package_means_new_keys_but_no_new_flow(
    toys, run, here, counted, monkeypatch
):
    run(toys({}), None)
    monkeypatch.setattr(memo, "source_hash", lambda: "edited")
    run(toys({}), None)
    assert (len(here.jobs), counted()) == (1, [8])


def test_another_machine_measures_only_what_has_changed(toys, run, counted):
    first = run(toys({"width": 8}, {"width": 9}))
    shutil.rmtree("cache")
    assert run(toys({"width": 8}, {"width": 9}, {"width": 10}))[:2] == first
    assert counted() == [8, 9, 10]
    assert len([*Path("cache/verify").glob("*/result.json")]) == 1


def test_a_new_bench_is_simulated_and_the_table_keeps_its_area(toys, run, counted):
    [first] = run(toys({}))
    shutil.rmtree("cache")
    edit("toys.py", "range(self.vectors)", "range(self.vectors + 1)")
    [second] = run(toys({}))
    assert (second["cycles_io"], second["luts"]) == (first["cycles_io"] + 1, 8)
    assert counted() == [8]


def test_figures_from_a_table_never_enter_the_cache(toys, run):
    [row] = run(toys({}))
    shutil.rmtree("cache")
    results.write_rows(TABLE, [row | {"luts": 1}])
    assert run(toys({}))[0]["luts"] == 1
    assert run(toys({}), None)[0]["luts"] == 8


def test_rows_of_another_sweep_are_set_aside(toys, run, capsys):
    earlier = run(toys({"width": 8})) + run(toys({"width": 9}))
    latest = run(toys({"width": 10}))
    assert results.read_rows(TABLE) == latest
    assert results.read_rows(TABLE.with_name("dropped.csv")) == earlier
    assert "dropped.csv" in capsys.readouterr().err


def test_a_file_that_is_no_table_of_results_is_not_overwritten(toys, run):
    TABLE.parent.mkdir()
    TABLE.write_text("name,mark\nAda,1\n")
    with pytest.raises(dse.BadInput, match="choose another --out"):
        run(toys({}))
    assert TABLE.read_text() == "name,mark\nAda,1\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:40]),
        lambda path: path.write_text(path.read_text().replace('"luts": 8', '"luts": 1')),
        lambda path: path.write_text("[1, 2]"),
        lambda path: path.unlink(),
    ],
    ids=["emptied", "cut short", "altered", "other JSON", "deleted"],
)
def test_a_damaged_cache_gives_the_same_rows(toys, run, damage):
    first = run(toys({}, {"width": 9}), None)
    for path in [*Path("cache").rglob("*.json")]:
        damage(path)
    assert run(toys({}, {"width": 9}), None) == first


def test_a_full_disk_loses_neither_old_rows_nor_the_new_ones(toys, run, monkeypatch):
    first = run(toys({}))

    def write_half(path, text, **_):
        path.write_bytes(text[: len(text) // 2].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", write_half)
        with pytest.raises(session.NotSaved, match="no space left") as caught:
            run(toys({}, {"width": 9}))
    assert [row["luts"] for row in caught.value.rows] == [8, 9]
    assert results.read_rows(TABLE) == first
    assert [path.name for path in TABLE.parent.iterdir()] == ["results.csv"]
    assert run(toys({}, {"width": 9})) == caught.value.rows


def test_check_passes_with_an_empty_cache_and_neither_simulates_nor_implements(toys, run, check):
    sweep = toys({}, {"width": 2}, {"width": 101}, {"vectors": 0})
    run(sweep)
    shutil.rmtree("cache")
    assert check(sweep) == []
    assert [path.name for path in Path("cache").iterdir()] == ["points"]


def test_check_lists_missing_failed_and_surplus_rows(toys, run, check):
    run(toys({"fault": "off-by-one"}, {"fault": "raise"}, {"width": 9}))
    lines = check(toys({"fault": "off-by-one"}, {"fault": "raise"}, {"width": 10}))
    assert [line.split(":")[0] for line in lines] == ["wrong", "error", "missing", "outdated"]
    assert "width=10" in lines[2]
    assert "width=9" in lines[3]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("name=self.label, reset_less=True", "name=self.label", "circuit or flow has changed"),
        ("range(self.vectors)", "range(1, self.vectors)", "bench has changed"),
        ("self.width < 4", "self.width < 9", "no longer in the sweep"),
    ],
)
def test_check_sees_an_edit(toys, run, check, old, new, reason):
    run(toys({}))
    edit("toys.py", old, new)
    assert check(toys({}))[-1].endswith(reason)


def test_check_sees_a_figure_that_differs_from_the_cached_one(toys, run, check):
    [row] = run(toys({}))
    results.write_rows(TABLE, [row | {"luts": 7}])
    assert check(toys({}))[0].endswith("luts is 7, but was measured here as 8")


def test_a_design_is_elaborated_once_to_find_the_keys_of_all_its_flows(toys, run, check, gate):
    sweep = toys({"fault": "wait"}) + toys({"fault": "wait"}, capacity=50)
    gate.open()
    run(sweep)
    shutil.rmtree("cache")
    before = len(gate.started())
    assert check(sweep) == []
    assert len(gate.started()) == before + 1


def test_the_cache_notices_a_damaged_output(scratch):
    calls = []

    def compute(folder):
        calls.append((folder / "netlist").write_text("whole"))
        return {"cells": 3}

    first = cache.step("synthesis", "key", compute, ["netlist"])
    assert cache.step("synthesis", "key", compute, ["netlist"]) == first
    (first.folder / "netlist").write_text("who")
    second = cache.step("synthesis", "key", compute, ["netlist"])
    assert (len(calls), (second.folder / "netlist").read_text()) == (2, "whole")


def test_a_failed_step_keeps_its_log_and_is_tried_again(scratch):
    def fail(folder):
        (folder / "log").write_text("why")
        raise OSError

    with pytest.raises(OSError):
        cache.step("route", "key", fail)
    assert (cache.folder_of("route", "key") / "log").read_text() == "why"
    assert cache.step("route", "key", lambda folder: {"mhz": 1}).values == {"mhz": 1}
