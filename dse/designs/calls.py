"""An operation as a host sees it: which arrays go down which streams. Drivers are made of these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Array:
    """`count` unsigned values of `bits` bits, which fill the stream's words from the lowest bit.

    On a stream whose top bit is `last`, bytes leave that bit out, and it marks the array's end.
    """

    name: str
    stream: str
    count: int
    bits: int


@dataclass(frozen=True)
class Call:
    """Arrays on one stream follow each other in this order."""

    name: str
    help: str
    arrays: Sequence[Array]
    #: A word that starts the operation, by its stream.
    command: Mapping[str, int] = field(default_factory=dict)
    #: A stream whose word comes in place of the answer.
    refusal: str | None = None
    #: For an operation of no fixed length: its C arguments and body, in place of `arrays`. In the
    #: body, `$m` stands for the module's name, and `$M` for that in capitals.
    code: tuple[str, str] | None = None
