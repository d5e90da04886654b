"""Products and transforms in Z_q[X]/(X^n + 1), straight from their definitions."""

from collections.abc import Sequence


def multiply(a: Sequence[int], b: Sequence[int], q: int) -> list[int]:
    """The negacyclic product, as one long integer multiplication (Kronecker substitution)."""
    n = len(a)
    size = ((n * q * q).bit_length() + 7) // 8

    def as_integer(polynomial: Sequence[int]) -> int:
        digits = b"".join((int(value) % q).to_bytes(size, "little") for value in polynomial)
        return int.from_bytes(digits, "little")

    digits = (as_integer(a) * as_integer(b)).to_bytes(2 * n * size, "little")
    full = [int.from_bytes(digits[i * size : (i + 1) * size], "little") for i in range(2 * n)]
    return [(full[i] - full[i + n]) % q for i in range(n)]


def bit_reversed(values: Sequence[int]) -> list[int]:
    if len(values) == 1:
        return list(values)
    return bit_reversed(values[0::2]) + bit_reversed(values[1::2])


def evaluate(a: Sequence[int], q: int, root: int) -> list[int]:
    """The values of `a` at root, root^3, root^5 and so on. `root` has order 2·len(a)."""
    if len(a) == 1:
        return [a[0] % q]
    even, odd = (evaluate(a[start::2], q, root * root % q) for start in (0, 1))
    values, point = [], root
    for even_part, odd_part in zip(even * 2, odd * 2, strict=True):
        values.append((even_part + point * odd_part) % q)
        point = point * root * root % q
    return values


def _is_complete(n: int, q: int, root: int) -> bool:
    return pow(root, n, q) == q - 1


def forward(a: Sequence[int], q: int, root: int) -> list[int]:
    """The transform of FIPS 204, or of FIPS 203 when `root` has only order n."""
    if _is_complete(len(a), q, root):
        return bit_reversed(evaluate(a, q, root))
    constant, linear = (bit_reversed(evaluate(a[start::2], q, root)) for start in (0, 1))
    return [value for pair in zip(constant, linear, strict=True) for value in pair]


def inverse(spectrum: Sequence[int], q: int, root: int) -> list[int]:
    n = len(spectrum)
    if not _is_complete(n, q, root):
        even, odd = (inverse(spectrum[start::2], q, root) for start in (0, 1))
        return [value for pair in zip(even, odd, strict=True) for value in pair]
    # a_j = (1/n) Σ_i A_i ψ^-(2i+1)j. Evaluating A_i ψ^i at ψ^-(2j+1) gives Σ_i A_i ψ^-2ij.
    back, one_nth = pow(root, -1, q), pow(n, -1, q)
    twisted = [value * pow(root, i, q) for i, value in enumerate(bit_reversed(spectrum))]
    return [s * pow(back, j, q) * one_nth % q for j, s in enumerate(evaluate(twisted, q, back))]


def pointwise(a: Sequence[int], b: Sequence[int], q: int, root: int) -> list[int]:
    """The product of two transforms: entry by entry, or pair by pair mod X^2 - γ."""
    n = len(a)
    if _is_complete(n, q, root):
        return [x * y % q for x, y in zip(a, b, strict=True)]
    product = []
    for pair, exponent in enumerate(bit_reversed(range(1, n, 2))):
        (a0, a1), (b0, b1) = a[2 * pair : 2 * pair + 2], b[2 * pair : 2 * pair + 2]
        product += [(a0 * b0 + a1 * b1 * pow(root, exponent, q)) % q, (a0 * b1 + a1 * b0) % q]
    return product
