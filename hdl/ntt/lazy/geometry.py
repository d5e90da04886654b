"""How the default core arranges its butterflies, and where it keeps each coefficient."""

from dataclasses import dataclass, replace

from hdl.errors import ParameterError
from hdl.rings import Ring, is_power_of_two

MAX_BUTTERFLIES = 32


@dataclass(frozen=True)
class Layout:
    """Which bit of a coefficient's index decides each bit of its place in memory.

    A word holds the two operands of each row's butterfly: all the upper ones, then all the lower.
    """

    #: Chooses between a butterfly's two operands.
    pair: int
    #: Choose the row, lowest bit first.
    row: tuple[int, ...]
    #: Choose the word.
    word: tuple[int, ...]

    @property
    def lane(self) -> tuple[int, ...]:
        """The index bits that give a coefficient's position in its word."""
        return (*self.row, self.pair)

    def place(self, lane: int, neighbours: int) -> tuple[int, int]:
        """Among a word's groups of consecutive coefficients, the lane's group and its position."""
        low, bits = neighbours.bit_length() - 1, [lane >> at & 1 for at in range(len(self.lane))]
        held = list(zip(self.lane, bits, strict=True))
        others = [value for bit, value in held if bit >= low]
        group = sum(value << at for at, value in enumerate(others))
        return group, sum(value << bit for bit, value in held if bit < low)

    def pairing(self, bit: int) -> "Layout":
        """The layout after index bit `bit` has changed places with the pair bit."""

        def swapped(bits: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(self.pair if held == bit else held for held in bits)

        return replace(self, pair=bit, row=swapped(self.row), word=swapped(self.word))

    def index(self, word: int, row: int) -> int:
        """The index of the upper operand of this row's butterfly in this word."""
        return sum(
            (place >> position & 1) << bit
            for place, bits in ((word, self.word), (row, self.row))
            for position, bit in enumerate(bits)
        )


@dataclass(frozen=True)
class Geometry:
    """`butterflies` units as `columns` layers in series, each of `rows` units side by side.

    Two columns do two layers for each trip to memory, so the memory is half as wide.
    """

    ring: Ring
    butterflies: int
    columns: int
    #: How many coefficients with consecutive indices the ports move at once: at most `rows`.
    port_lanes: int = 1

    @classmethod
    def of(
        cls, ring: Ring, butterflies: int, columns: int | None = None, port_lanes: int = 1
    ) -> "Geometry":
        """The checked geometry, which moves as many of `port_lanes` at once as it can.

        By default it has two columns wherever they are possible and do not slow the ports.
        """
        most = min(MAX_BUTTERFLIES, ring.n // 4)
        if butterflies > most:
            raise ParameterError(
                f"butterflies={butterflies} is too many: n={ring.n} can use at most {most}"
            )
        if not is_power_of_two(butterflies):
            raise ParameterError(f"butterflies={butterflies} is not a power of two; try 1, 2 or 4")
        can_pair = butterflies > 1 and ring.complete and ring.layers % 2 == 0
        if columns is None:
            columns = 2 if can_pair and 2 * port_lanes <= butterflies else 1
        if columns != 1 and not (columns == 2 and can_pair):
            raise ParameterError(
                f"columns={columns} is impossible here: two columns need at least 2 butterflies "
                "and a complete transform with an even number of layers; use columns=1"
            )
        return cls(ring, butterflies, columns, min(port_lanes, butterflies // columns))

    @property
    def rows(self) -> int:
        return self.butterflies // self.columns

    @property
    def lanes(self) -> int:
        """Coefficients in a word."""
        return 2 * self.rows

    @property
    def neighbours(self) -> int:
        """How many coefficients with consecutive indices always share a word.

        In an incomplete ring two neighbours have the same twiddles. With more than two rows,
        sharing those saves a block RAM, though a base multiplication takes a quarter longer.
        """
        return max(self.port_lanes, 2 if self.rows > 2 and not self.ring.complete else 1)

    @property
    def word_bits(self) -> int:
        """log2 of the words in a polynomial."""
        return (self.ring.n // self.lanes).bit_length() - 1

    @property
    def layer_layouts(self) -> list[Layout]:
        """The layout in which each layer of the forward transform finds its operands."""
        top, low = self.ring.log_n - 1, self.neighbours.bit_length() - 1
        # Rows that differ in high bits share no twiddles, which keeps their ROM short.
        high = low + self.word_bits
        layouts = [Layout(top, (*range(low), *range(high, top)), tuple(range(low, high)))]
        for layer in range(1, self.ring.layers):
            layouts.append(layouts[-1].pairing(top - layer))
        return layouts

    @property
    def coefficient_layout(self) -> Layout:
        return self.layer_layouts[0]

    @property
    def spectrum_layout(self) -> Layout:
        return self.layer_layouts[-1]
