"""A user's rows beside the shipped cores, the open ones and published ones."""

from pathlib import Path
from typing import Any

import pandas as pd

from dse.analysis.compare.comparison import Comparison
from dse.analysis.compare.others import open_cores, problem_of, published_rows, read_published
from dse.analysis.compare.saving import save
from dse.analysis.selection import unnamed
from dse.core.errors import BadInput, notice
from dse.results import ranking
from dse.results.area import with_metrics
from dse.sweep.stored import as_results, load_results

__all__ = ["Comparison", "compare"]


def compare(
    *results: Any, published: Path | str | None = None, out: Path | str | None = None
) -> list[Comparison]:
    """A comparison for each problem and device in `results`: DataFrames, files or folders.

    `published` is a CSV file of figures from papers. With `out`, each comparison is written there.
    """
    frames = [with_metrics(as_results(source)) for source in results]
    own = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame({"area": []})
    own = ranking.surest(own.dropna(subset="area"))
    if own.empty:
        raise BadInput("these results hold no row with figures; measure some with `dse sweep`")
    contests = [*ranking.contests(own)]
    problems = [*dict.fromkeys(own["problem"])]
    listed = read_published(Path(published), problems) if published else pd.DataFrame()
    shipped = ranking.surest(ranking.verified(load_results()))
    comparisons = [_one(rows, shipped, listed) for rows in contests]
    used = {line for each in comparisons for line in each.published.index}
    if unused := [str(listed.at[line, "label"]) for line in listed.index if line not in used]:
        notice(f"Left out, since no result solves their problem: {', '.join(unused)}.")
    if out is not None:
        save(comparisons, Path(out).expanduser())
    return comparisons


def _one(own: pd.DataFrame, shipped: pd.DataFrame, listed: pd.DataFrame) -> Comparison:
    problem, target, device = own.iloc[0][["problem", "target", "device"]]
    rivals = shipped.loc[(shipped["problem"] == problem) & (shipped["target"] == target)]
    rivals = rivals.loc[rivals["device"].isin([device])]
    both = pd.concat([own.assign(is_own=True), rivals.assign(is_own=False)], ignore_index=True)
    # A point that the user has measured too stands once, and of the shipped ones only the front.
    both = both.loc[both["is_own"] | ~unnamed(both).duplicated(["design", "parameters"])]
    built_in = both.loc[~both["is_own"]]
    kept = built_in.index[ranking.pareto(built_in)] if len(built_in) else []
    return Comparison(
        problem,
        target,
        both.loc[both["is_own"] | both.index.isin(kept)],
        open_cores(*problem_of(problem), target, device),
        published_rows(listed, problem),
    )
