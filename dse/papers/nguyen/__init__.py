"""Nguyen, Dang and Gaj's NTT from high-level synthesis (2019): its tables and claims."""

from dse.papers.nguyen import tables
from dse.papers.nguyen.findings import answer
from dse.papers.nguyen.misprints import errata
from dse.papers.nguyen.verdicts import claims, coverage

__all__ = ["answer", "claims", "coverage", "errata", "tables"]
