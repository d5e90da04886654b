"""Copies of a pipeline behind an input register, which is how a part is measured alone."""

import inspect
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import flow, split
from hdl.streams import delayed_flag, registered


class Bank(wiring.Component):
    """Copies side by side, with no back-pressure. The first has the lowest bits of each word."""

    operands: stream.Interface
    results: stream.Interface

    def __init__(self, units: Sequence[Any]) -> None:
        self._units = units
        # A data sheet describes the part, whose ports have other names here.
        text = inspect.cleandoc(type(units[0]).__doc__ or "")
        self.__doc__ = text.replace("\ni : ", "\noperands : ").replace("\no : ", "\nresults : ")
        takes, gives = (len(units) * len(Value.cast(p.payload)) for p in (units[0].i, units[0].o))
        super().__init__({"operands": In(flow(takes)), "results": Out(flow(gives))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        valid, word = delayed_flag(m, self.operands.valid, 1), registered(m, self.operands.payload)
        for unit, part in zip(self._units, split(word, len(word) // len(self._units)), strict=True):
            m.submodules += unit
            m.d.comb += [unit.i.valid.eq(valid), unit.i.payload.eq(part)]
        m.d.comb += [
            self.results.valid.eq(self._units[0].o.valid),
            self.results.payload.eq(Cat(unit.o.payload for unit in self._units)),
        ]
        return m
