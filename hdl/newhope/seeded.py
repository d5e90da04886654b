"""A party with its random source built in, as in Kuo et al.'s Figure 1."""

from amaranth import Module
from amaranth.lib import wiring

from hdl.newhope.party import Party
from hdl.sampling.oscillators import RandomSource


class SeededParty(wiring.Component):
    """One side of the NewHope key exchange, which draws its own random bytes.

    Its ports are a party's, with no `random`, and with the source's `alarm`. Alice offers by
    herself after a reset and after each exchange. Once `alarm` is valid, no exchange starts with
    bits that were gathered since the fault. The source's entropy is unmeasured.
    """

    def __init__(self, party: Party, source: RandomSource) -> None:
        self._party, self._source = party, source
        self._owners = {name: part for part in (party, source) for name in part.signature.members}
        del self._owners["random"]
        self.__doc__ = vars(party).get("__doc__", "")
        super().__init__(
            {name: part.signature.members[name] for name, part in self._owners.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.party, m.submodules.source = self._party, self._source
        wiring.connect(m, self._source.random, self._party.random)
        for name, part in self._owners.items():
            wiring.connect(m, wiring.flipped(getattr(self, name)), getattr(part, name))
        return m
