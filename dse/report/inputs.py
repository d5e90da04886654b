"""The results that a notebook works on: the shipped ones, the user's, or both."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from dse.analysis.plots import plot_results
from dse.analysis.summary import summary, tables_of
from dse.report import START_VARIABLE
from dse.report.display import figure, say, table
from dse.results import files
from dse.sweep.stored import load_rows

_MOST_ROWS = 100


def located(source: Path | str | None) -> Path | str | None:
    """A relative path may be from where `dse` was started, from the notebook, or from above it."""
    if source is None:
        return None
    folders = (Path(os.environ.get(START_VARIABLE, ".")), Path(), Path(".."))
    paths = (folder / Path(source).expanduser() for folder in folders)
    return next((path for path in paths if path.exists()), source)


def load(source: Path | str | None, with_shipped: bool, *families: str) -> pd.DataFrame:
    """The rows of `source`, or the shipped ones. The user's rows of `families` are shown first."""
    rows = load_rows(located(source))
    if source is not None:
        _show_own(files.to_frame(rows), families)
        own = {row.identity for row in rows}
        rows += [row for row in (load_rows() if with_shipped else ()) if row.identity not in own]
    return files.to_frame(rows)


def _show_own(results: pd.DataFrame, families: Collection[str]) -> None:
    groups = [
        (key, rows)
        for key, rows in tables_of(results).items()
        if not families or key[0] in families
    ]
    say("## Your rows")
    if not groups:
        say(f"Your results have no rows of this page's designs: {', '.join(families)}.")
    for index, ((family, target), rows) in enumerate(groups, 1):
        cut = f" These are the first {_MOST_ROWS} of {len(rows)}." * (len(rows) > _MOST_ROWS)
        caption = f"Your rows of {family} on {target}."
        shown = summary(rows).head(_MOST_ROWS).reset_index(drop=True)
        shared = rows["problem"].dropna().unique()
        problem = f" All are {shared[0]}." if len(shared) == 1 else ""
        table(f"yours-{index}", shown, caption + problem + cut)
        if len(rows.dropna(subset="area")) > 1:
            figure(f"yours-{index}", plot_results(rows), caption)
