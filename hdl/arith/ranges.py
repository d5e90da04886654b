"""Intervals of integers: the worst-case bounds that every width is derived from."""

from dataclasses import dataclass

from amaranth import Shape


@dataclass(frozen=True)
class Range:
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @classmethod
    def residues(cls, q: int) -> "Range":
        return cls(0, q - 1)

    @classmethod
    def centred(cls, q: int) -> "Range":
        return cls(-(q // 2), q // 2)

    @classmethod
    def of_bits(cls, width: int, *, signed: bool = False) -> "Range":
        low = -(1 << width - 1) if signed else 0
        return cls(low, low + (1 << width) - 1)

    @property
    def width(self) -> int:
        if self.low >= 0:
            return max(self.high.bit_length(), 1)
        return max((~self.low).bit_length(), max(self.high, 0).bit_length()) + 1

    @property
    def shape(self) -> Shape:
        return Shape(self.width, signed=self.low < 0)

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    def __add__(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low)

    def __sub__(self, other: "Range") -> "Range":
        return self + -other

    def __mul__(self, other: "Range") -> "Range":
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Range(min(corners), max(corners))

    def __lshift__(self, bits: int) -> "Range":
        return Range(self.low << bits, self.high << bits)

    def __rshift__(self, bits: int) -> "Range":
        return Range(self.low >> bits, self.high >> bits)

    def __or__(self, other: "Range") -> "Range":
        """The smallest range that holds both."""
        return Range(min(self.low, other.low), max(self.high, other.high))

    def __le__(self, other: "Range") -> bool:
        """Whether `other` holds all of this range."""
        return other.low <= self.low and self.high <= other.high


def centre(value: int, q: int) -> int:
    """The representative of `value` mod q that is nearest to zero."""
    return (value + q // 2) % q - q // 2
