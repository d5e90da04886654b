"""Modular arithmetic whose widths come from ranges and whose latencies come from stages."""
