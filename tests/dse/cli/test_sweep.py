"""`dse sweep`, on real targets. Every toy here is one circuit, so it is synthesised only once."""

import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import dse
from dse.core import paths

SWEEP = """
targets = ["ecp5", "xc7"]
[[grid]]
design = "toys.py"
width = [8, 2]
label = "é;"
"""
TABLE = Path("build/mine/results.csv")


def start(*arguments, **options):
    command = [sys.executable, "-m", "dse", "sweep", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **options)


def test_a_sweep_prints_saves_and_plots_and_a_second_run_starts_nothing(
    measured, cli, no_processes
):
    Path("mine.toml").write_text(SWEEP, encoding="utf-8")
    first = cli("sweep", "mine.toml", "--jobs", "1")
    assert first.status == 0
    assert "toy on ecp5: " in first.out
    assert [line.split()[0] for line in first.out.splitlines() if line.endswith("*")] == ["8", "8"]
    assert f"2 ok, 2 invalid\nResults: {TABLE}\nPlot: build/mine/toy-ecp5.png\n" in first.err
    assert [*dse.load_results(TABLE)["status"]] == ["ok", "ok", "invalid", "invalid"]
    plot = TABLE.with_name("toy-ecp5.png")
    assert plot.read_bytes().startswith(b"\x89PNG")

    saved = TABLE.read_bytes()
    TABLE.unlink()
    plot.unlink()
    with no_processes():
        second = cli("sweep", "mine.toml")
        checked = cli("sweep", "mine.toml", "--check")
    assert (second.out, TABLE.read_bytes(), plot.exists()) == (first.out, saved, True)
    assert (checked.status, checked.out) == (0, "")


def test_a_dry_run_lists_the_points_and_writes_nothing(scratch, cli, no_processes):
    Path("mine.toml").write_text(SWEEP, encoding="utf-8")
    with no_processes():
        done = cli("sweep", "mine.toml", "--dry-run")
    assert [("invalid" in line) for line in done.out.splitlines()] == [False, False, True, True]
    assert sorted(path.name for path in scratch.iterdir()) == ["mine.toml", "toys.py"]


def test_shipped_results_are_checked_with_no_cache_and_no_system_program(
    measured, cli, monkeypatch
):
    sweeps = measured / "data/sweeps"
    sweeps.mkdir(parents=True)
    shutil.move("toys.py", sweeps)
    (sweeps / "toy.toml").write_text("[[grid]]\ndesign = 'toys.py'")
    (sweeps / "unshipped.toml").write_text("[[grid]]\ndesign = 'toys.py'")
    monkeypatch.setattr(paths, "DATA", measured / "data")
    assert cli("sweep", "toy", "--ship").status == 0
    assert [*dse.load_results("toy")["status"]] == ["ok"]

    shutil.rmtree("cache")
    monkeypatch.setenv("PATH", "")
    done = cli("sweep", "--check")
    assert (done.status, done.out, done.err) == (0, "", "toy: 1 point, all up to date\n")
    assert [path.name for path in Path("cache").iterdir()] == ["points"]

    (sweeps / "toy.toml").write_text("[[grid]]\ndesign = 'toys.py'\nstep = [3, 4]")
    done = cli("sweep", "--check")
    assert done.status == 1
    assert done.out.startswith("toy: missing: toy width=8 step=4")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_tool_and_loses_no_point(measured, gate, stop):
    Path("mine.toml").write_text("[[grid]]\ndesign = 'toys.py'\nfault = ['none', 'wait']")
    # A shell starts its background jobs deaf to Ctrl-C, and their children inherit that.
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with start("mine.toml", "--jobs", "1", **listen) as sweep:
        try:
            gate.until(lambda: gate.running() and TABLE.exists())
        finally:
            sweep.send_signal(stop)
        _, errors = sweep.communicate()
    gate.until(lambda: not gate.running())
    assert [*dse.load_results(TABLE)["status"]] == ["ok"]
    assert "Traceback" not in errors
    if stop != signal.SIGKILL:
        assert sweep.returncode == 130
        assert errors.endswith("the same command resumes\n")

    gate.open()
    assert [*dse.run_sweep("mine.toml", TABLE.parent, progress=False)["status"]] == ["ok", "ok"]


def test_when_no_file_can_grow_the_table_is_kept_and_the_rows_are_printed(measured):
    Path("mine.toml").write_text("[[grid]]\ndesign = 'toys.py'")
    dse.run_sweep("mine.toml", TABLE.parent, progress=False)
    saved = TABLE.read_bytes()
    Path("mine.toml").write_text("[[grid]]\ndesign = 'toys.py'\nvectors = [4, 5]\nstep = [3, 4]")

    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    with start("mine.toml", "--jobs", "1", **full) as sweep:
        printed, errors = sweep.communicate()
    assert (sweep.returncode, TABLE.read_bytes()) == (1, saved)
    assert f"dse: cannot write {TABLE}: file too large" in errors
    assert "Traceback" not in errors
    assert [line.split()[2] for line in printed.splitlines()[4:8]] == ["ok", "error", "ok", "error"]
