"""Kuo et al.'s NTT: its rows of Table 2, its claims and its offset. `kuo` has the key exchange."""

from dse.papers.kuo_ntt import offset
from dse.papers.kuo_ntt.misprints import errata
from dse.papers.kuo_ntt.tables import scaling, table2
from dse.papers.kuo_ntt.verdicts import claims

__all__ = ["claims", "errata", "offset", "scaling", "table2"]
