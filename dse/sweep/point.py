"""A point of a sweep: one design on one target."""

from __future__ import annotations

import dataclasses
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dse.designs import Design
from dse.flows import Flow
from hdl.errors import ParameterError


def spelled(value: object) -> str:
    """A value as the command line takes it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(values: Mapping[str, Any]) -> str:
    """`key=value` words that a shell, and the command line, read back as `values`."""
    return shlex.join(f"{key}={spelled(v)}" for key, v in values.items() if v is not None)


@dataclass(frozen=True)
class Point:
    family: str
    #: With `auto` resolved, unless the design cannot exist.
    parameters: dict[str, Any]
    flow: Flow
    #: None if the design cannot exist, and then `refusal` says why.
    design: Design | None
    refusal: str = ""

    @classmethod
    def of(cls, design: Design, flow: Flow) -> Point:
        return cls(design.name, design.parameters(), flow, design)

    @classmethod
    def attempt(cls, family: type[Design], values: Mapping[str, Any], flow: Flow) -> Point:
        try:
            return cls.of(family(**values), flow)
        except ParameterError as error:
            defaults = {
                field.name: None if field.default is dataclasses.MISSING else field.default
                for field in dataclasses.fields(family)
            }
            return cls(family.name, defaults | dict(values), flow, None, str(error))

    @cached_property
    def identity(self) -> tuple[str, str, str, str]:
        """The row's `design`, `parameters`, `target` and `options`."""
        return self.family, words(self.parameters), self.flow.name, words(self.flow.options())

    def __str__(self) -> str:
        family, parameters, target, options = self.identity
        return " ".join(filter(None, (family, parameters, "on", target, options)))
