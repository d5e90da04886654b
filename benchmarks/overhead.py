"""A sweep's wall time against its tools' own time, with an empty cache and then a warm one."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click

from dse.core import cache, tools
from dse.sweep.local import cores


def run(arguments: list[str], folder: Path) -> tuple[float, dict[str, float]]:
    """The wall time of one `dse` command, and the seconds that it spent in each tool."""
    log = folder / "tools.log"
    log.write_text("")
    environment = os.environ | {"DSE_CACHE": str(folder / "cache"), "DSE_TOOL_LOG": str(log)}
    command = [sys.executable, "-m", "dse", *arguments]
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    wall = time.perf_counter() - start
    if done.returncode:
        raise click.ClickException(done.stderr.strip())
    spent: dict[str, float] = defaultdict(float)
    for line in log.read_text().splitlines():
        seconds, tool = line.split(maxsplit=1)
        spent[tool] += float(seconds)
    return wall, spent


@click.command(help=__doc__)
@click.argument("sweep", default="quick")
@click.option("--jobs", default=cores(), help="Workers.  [default: one a core]")
def main(sweep: str, jobs: int) -> None:
    for tool in ("yosys", "nextpnr-ecp5"):
        tools.warm(tool)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arguments = ["sweep", sweep, "--fresh", "--jobs", str(jobs), "--out", str(folder / "out")]
        wall, spent = run(arguments, folder)
        total = sum(spent.values())
        print(f"Tools:       {total:.1f} s ({', '.join(f'{t} {s:.1f}' for t, s in spent.items())})")
        print(f"Empty cache: {wall:.1f} s with --jobs {jobs}")
        print(f"Overhead:    {wall / (total / jobs):.3f} times the tools' time for each worker")
        steps = folder.glob("cache/netlist/*/result.json")
        checking = sum(cache.load(step)["seconds"] for step in steps) / jobs
        added = checking / (wall - checking)
        print(f"Netlists:    {checking:.1f} s for each worker, which adds {added:.1%}")
        wall, spent = run(arguments, folder)
        print(f"Warm cache:  {wall:.2f} s, with {', '.join(spent) or 'no tool'} started")
        print(f"dse --help:  {min(run(['--help'], folder)[0] for _ in range(5)):.2f} s, best of 5")


if __name__ == "__main__":
    main()
