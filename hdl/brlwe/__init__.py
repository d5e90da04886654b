"""Cores for W = A·B + C in Z_q[X]/(X^n + 1), with B binary and q a power of two."""
