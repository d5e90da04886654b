"""Xie et al., "Efficient Hardware Implementation of Finite Field Arithmetic AB+C"."""

from dse.papers.xie import circuit, findings, tables
from dse.papers.xie.misprints import errata
from dse.papers.xie.verdicts import claims, coverage

__all__ = ["circuit", "claims", "coverage", "errata", "findings", "tables"]
