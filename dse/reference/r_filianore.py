"""R-Filianore's arithmetic, word for word (Bian et al., Algorithms 1 to 3).

The unit's results are 14-bit words that are right mod q but not always below it, so a bench needs
this model to know which word to expect. What those words mean is checked against `polynomials`.
"""

import numpy as np

Q = 12289
R = 1 << 18


def montgomery(product: np.ndarray) -> np.ndarray:
    """`product` / R mod q. For a product of 14-bit words it is at most 13312."""
    return (product + product * pow(-Q, -1, R) % R * Q) // R


def short_barrett(value: np.ndarray) -> np.ndarray:
    """A 14-bit word with the residue of this 16-bit one."""
    return value - (5 * value >> 16) * Q


def butterfly(op0: np.ndarray, op1: np.ndarray, op2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """op2 + op0·op1/R and op2 - op0·op1/R. Adding 2q keeps the difference positive."""
    product = montgomery(op0 * op1)
    return short_barrett(op2 + product), short_barrett(op2 - product + 2 * Q)
