"""The worked examples, run as docs/adding-a-design.md runs them."""

import csv
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def dse(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")

    def run(command, status=0):
        arguments = [sys.executable, "-m", *shlex.split(command)]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def rows(folder):
    with (folder / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_family(dse, tmp_path):
    dse("dse sweep examples/family/sweep.toml --out adders --jobs 1")
    one, two = rows(tmp_path / "adders")
    assert [(row["status"], row["cycles"]) for row in (one, two)] == [("ok", "258"), ("ok", "259")]
    assert int(one["ffs"]) < int(two["ffs"])
    assert list((tmp_path / "adders").rglob("*mod_add*.png"))

    picked = dse("dse pick examples/family/mod_add.py --results adders")
    dse(picked.splitlines()[-1])
    assert "| ecp5 " in (tmp_path / "mod_add_core/datasheet.md").read_text(encoding="utf-8")


def test_a_reducer(dse, tmp_path):
    dse("dse sweep examples/reducer/sweep.toml --out reducers --jobs 1")
    found = {row["reducer"]: row for row in rows(tmp_path / "reducers")}
    assert {name: row["status"] for name, row in found.items()} == {"table": "ok", "kred": "ok"}
    assert found["table"]["dsps"] == "1"

    imported = "--import examples/reducer/table_reducer.py"
    picked = dse(f"dse pick modmul q=3329 reducer=table --results reducers {imported}")
    dse(picked.splitlines()[-1])
    assert "reducer=table" in (tmp_path / "modmul_core/core.v").read_text(encoding="utf-8")


@pytest.mark.slow
def test_plain_verilog(dse, tmp_path):
    dse("dse sweep examples/verilog/sweep.toml --out cores --jobs 1")
    found = {row["design"]: row for row in rows(tmp_path / "cores")}
    stated, checked = found["barrett_stated"], found["barrett_mul"]
    assert (stated["status"], checked["status"]) == ("unverified", "ok")
    for figure in ("cycles", "luts", "fmax_mhz"):
        assert stated[figure] == checked[figure] != ""
    dse("dse pick barrett_stated --results cores", status=1)
    dse("dse pick barrett_mul --results cores")

    core = tmp_path / "examples/verilog/barrett_mul.v"
    core.write_text(core.read_text().replace("remainder - MODULUS :", "remainder :"))
    dse("dse sweep examples/verilog/sweep.toml --check --out cores", status=1)
    (tmp_path / "wrong.toml").write_text(
        f"[[grid]]\nverilog = ['{core}']\ntop = 'barrett_mul'\nbench = 'modmul'\n"
    )
    dse("dse sweep wrong.toml --out wrong", status=1)
    assert [row["status"] for row in rows(tmp_path / "wrong")] == ["wrong"]


def test_an_ntt_of_ones_own_reaches_a_papers_table(dse, tmp_path):
    dse("dse sweep examples/own-ntt/sweep.toml --out tiny")
    [row] = rows(tmp_path / "tiny")
    # Ten layers of 512 butterflies take eight cycles each.
    assert (row["status"], row["checked"], row["cycles"]) == ("ok", "rtl netlist", "40960")
    dse("dse pick tiny_ntt --results tiny")
    dse("dse pick ntt --results tiny", status=1)

    dse("dse compare tiny --published examples/own-ntt/published.csv --out paper")
    [table], [_] = (tmp_path.glob(f"paper/*.{kind}") for kind in ("tex", "pdf"))
    for core in (r"tiny\_ntt", "ntt butterflies=1", "CFNTT", "Nguyen et al. 2019 (RTL)"):
        assert core in table.read_text(encoding="utf-8")
