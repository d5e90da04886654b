"""Kuo et al.'s NewHope system (ePrint 2017/690): its tables and claims. `kuo_ntt` has its NTT."""

from dse.papers.kuo import explore, tables
from dse.papers.kuo.misprints import errata
from dse.papers.kuo.verdicts import claims, coverage

__all__ = ["claims", "coverage", "errata", "explore", "tables"]
