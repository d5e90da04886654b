"""Claims and errata as tables, for one notebook or for all four papers."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType

import pandas as pd

from dse.analysis.tables import Anchor, Link, number
from dse.papers.claims import ROUNDING, TOOL_NOISE, Check, Claim, Erratum, Verdict
from dse.papers.sources import PAPERS, Paper

_ORIGINS = {
    "paper": "the paper",
    "extraction": "probably our text extraction",
    "unclear": "the paper or our text extraction",
    "convention": "no fault: a convention",
}
_RELATIONS = {"about": "", "at least": "≥ ", "at most": "≤ "}


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A row for each claim: its verdict, the kind of evidence, and the reason."""
    return pd.DataFrame(
        {
            "where": Anchor(claim.where, claim.anchor),
            "claim": claim.statement,
            "verdict": str(claim.verdict),
            "evidence": ", ".join(claim.evidence),
            "why": claim.reason,
        }
        for claim in claims
    )


def checks_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """A row for each figure that the verdicts rest on."""
    return pd.DataFrame(
        {"where": claim.where, **_figures(check), "finding": str(check.finding)}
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
    """`claims_table` of every paper, with each claim's leading figure, and a link to its row."""
    parts = []
    for paper in PAPERS:
        for module, notebook in _modules(paper):
            claims = module.claims(results)
            leading = pd.DataFrame(_figures(claim.checks[0]) for claim in claims)
            links = [Link(claim.where, f"{notebook}.ipynb#{claim.anchor}") for claim in claims]
            parts.append(claims_table(claims).join(leading).assign(where=links, paper=paper.name))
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


def _figures(check: Check) -> dict[str, str | None]:
    unit = check.unit if check.unit in ("", "×", "%") else f" {check.unit}"

    def shown(value: float | str | None, margin: float = 0, usual: float = 0) -> str | None:
        if value is None or pd.isna(value):
            return None
        allowed = f" (margin {100 * margin:.3g}%)" if margin != usual else ""
        return number(value) + unit + allowed

    others = (f"{way}: {text}" for way, value in check.others.items() if (text := shown(value)))
    return {
        "figure": check.what,
        "published": _RELATIONS[check.relation]
        + " to ".join(filter(None, map(shown, (check.published, check.up_to)))),
        "recomputed": shown(check.recomputed, check.rounding, ROUNDING),
        "measured": shown(check.measured, check.tolerance, TOOL_NOISE),
        "other readings": "; ".join(others) or None,
    }
