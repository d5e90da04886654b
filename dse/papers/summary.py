"""Claims and errata as tables, for one notebook or for all four papers."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType

import pandas as pd

from dse.analysis.tables import Link, number
from dse.papers.claims import ROUNDING, TOOL_NOISE, Check, Claim, Erratum, Verdict
from dse.papers.sources import PAPERS, Paper

_ORIGINS = {
    "paper": "the paper",
    "extraction": "probably our text extraction",
    "unclear": "the paper or our text extraction",
    "convention": "no fault: a convention",
}
_RELATIONS = {"about": "", "at least": "≥ ", "at most": "≤ "}
_AGREES = {Verdict.HOLDS: "yes", Verdict.IN_PART: "measured only", Verdict.FAILS: "no"}


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A row for each claim: its leading figure, its verdict and the reason."""
    return pd.DataFrame(
        {
            "where": claim.where,
            "claim": claim.statement.removesuffix(".") + ".",
            **_figures(claim.checks[0] if claim.checks else None),
            "verdict": str(claim.verdict),
            "why": claim.reason,
        }
        for claim in claims
    )


def checks_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A row for each figure that the verdicts rest on."""
    return pd.DataFrame(
        {"where": claim.where, **_figures(check), "agrees": _AGREES.get(check.verdict)}
        for claim in claims
        for check in claim.checks
    )


def errata_table(errata: Iterable[Erratum]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "where": erratum.where,
            "as printed": erratum.printed,
            "computation gives": erratum.recomputed,
            "remedy": erratum.remedy,
            "likely source": _ORIGINS[erratum.origin] if erratum.confirmed else "not confirmed",
        }
        for erratum in errata
    )


def scorecard(results: pd.DataFrame) -> pd.DataFrame:
    """`claims_table` of every paper, with `where` linking to the notebook that shows the claim."""
    parts = []
    for paper in PAPERS:
        for module, notebook in _modules(paper):
            part = claims_table(module.claims(results))
            part["where"] = [Link(where, f"{notebook}.ipynb") for where in part["where"]]
            parts.append(part.assign(paper=paper.name))
    return pd.concat(parts).set_index("paper")


def verdict_counts(card: pd.DataFrame) -> pd.DataFrame:
    """How many of each paper's claims in a `scorecard` have each verdict."""
    counts = {
        str(verdict): (card["verdict"] == verdict).groupby("paper", sort=False).sum()
        for verdict in Verdict
    }
    return pd.DataFrame(counts)


def errata_of(paper: Paper) -> list[Erratum]:
    """Every erratum of a paper, recomputed."""
    return [erratum for module, _ in _modules(paper) for erratum in module.errata()]


def _modules(paper: Paper) -> Iterator[tuple[ModuleType, str]]:
    for name, notebook in paper.notebooks.items():
        yield import_module(f"dse.papers.{name}"), notebook


def _figures(check: Check | None) -> dict[str, str | None]:
    if check is None:
        return dict.fromkeys(["figure", "published", "recomputed", "measured"])
    unit = check.unit if check.unit in ("", "×", "%") else f" {check.unit}"

    def shown(value: float | str | None, margin: float = 0, usual: float = 0) -> str | None:
        if value is None or pd.isna(value):
            return None
        allowed = f" (margin {100 * margin:.3g}%)" if margin != usual else ""
        return number(value) + unit + allowed

    return {
        "figure": check.what,
        "published": f"{_RELATIONS[check.relation]}{shown(check.published)}",
        "recomputed": shown(check.recomputed, check.rounding, ROUNDING),
        "measured": shown(check.measured, check.tolerance, TOOL_NOISE),
    }
