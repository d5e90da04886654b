import csv
import json
from dataclasses import dataclass

import pytest

from dse import designs
from dse.cli import run_command
from dse.designs import Design
from dse.errors import BadInput, WrongResult
from dse.export import export
from dse.sim import Phase
from hdl.streams import SkidBuffer

POINT = ["modmul", "q=257", "reducer=kred"]
FILES = ["core.v", "datasheet.md", "expected_results.hex", "feed_operands.hex", "tb.v"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_command_writes_a_core_under_the_chosen_name(tmp_path, capsys, icarus):
    out = tmp_path / "new" / "ψ's core; 1"
    assert run_command(["export", *POINT, "--out", str(out), "--module", "my_mul"]) == 0
    assert capsys.readouterr().out.splitlines() == [str(out / name) for name in FILES]
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
    assert "\nmodule my_mul (" in (out / "core.v").read_text()
    assert icarus(out).stdout.endswith("PASS\n")

    sheet = (out / "datasheet.md").read_text(encoding="utf-8")
    assert "c = a·b mod q" in sheet
    assert "Bits: [8:0] `a`; [17:9] `b`." in sheet
    latency = designs.create("modmul", {"q": 257, "reducer": "kred"}).circuit().latency
    assert f"| `cycles_latency` | {latency} |" in sheet


def test_nothing_is_overwritten_unasked(tmp_path, capsys):
    command = ["export", *POINT, "--out", str(tmp_path)]
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "tb.v").write_text("mine too")
    before = contents(tmp_path)
    assert run_command(command) == 2
    assert "a different tb.v; choose another --out, or add --force" in capsys.readouterr().err
    assert contents(tmp_path) == before

    assert run_command([*command, "--force"]) == 0
    after = contents(tmp_path)
    assert sorted(after) == sorted([*FILES, "notes.txt"])
    assert after["notes.txt"] == b"mine"
    assert run_command(command) == 0, "the same export again changes nothing"
    assert contents(tmp_path) == after


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(BadInput, match="file is not a folder"):
        export(designs.create("modmul", {}), tmp_path / "file" / "core", force=True)


def test_a_circuit_that_fails_its_bench_is_not_exported(tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Wrong(Design):
        name = "wrong"

        def circuit(self):
            return SkidBuffer(14)

        def bench(self):
            return [Phase("double", {"i": [1]}, {"o": [2]})]

    with pytest.raises(WrongResult):
        export(Wrong(), tmp_path / "out")
    assert not contents(tmp_path)


def test_the_data_sheet_gives_figures_only_of_this_very_circuit(tmp_path, capsys, monkeypatch):
    assert run_command(["run", *POINT, "--json"]) == 0
    row = json.loads(capsys.readouterr().out)

    def sheet(results):
        design = designs.create("modmul", {"q": 257, "reducer": "kred"})
        export(design, tmp_path / "out", results=results, force=True)
        return (tmp_path / "out" / "datasheet.md").read_text(encoding="utf-8")

    def saved(row):
        with (tmp_path / "results.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([row.keys(), row.values()])
        return tmp_path / "results.csv"

    figures = f"| {row['luts']} | {row['ffs']} | {row['dsps']} |"
    outdated = row | {"verify_key": "v0", "luts": 987}
    assert figures in sheet(saved(outdated)), "`dse run` left them in the cache"
    monkeypatch.setattr("dse.sweep.memo.Memo.recall", lambda *_: None)
    assert "has not been measured" in sheet(saved(outdated))
    assert figures in sheet(saved(row))
