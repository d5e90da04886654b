"""Bian, Hiromoto and Sato's "Filianore" (DAC 2019): its tables, claims and open questions."""

from dse.papers.bian import explore, tables
from dse.papers.bian.findings import answer
from dse.papers.bian.misprints import errata
from dse.papers.bian.verdicts import claims, coverage

__all__ = ["answer", "claims", "coverage", "errata", "explore", "tables"]
