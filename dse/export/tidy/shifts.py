"""Joins each long chain of one-bit registers into a shift register, numbered from 1."""

import re

from dse.export.tidy.modules import NAME, Assignment, Module, Signal, rewrite
from dse.export.tidy.naming import delayed_signal, telling_names

SHORTEST = 3


def join_shift_registers(module: Module) -> None:
    """Registers with a name of their own stay as they are."""
    telling = telling_names(module)
    links: dict[str, tuple[Assignment, str]] = {}
    for register in module.statements:
        if not isinstance(register, Assignment) or register.target in telling:
            continue
        source = delayed_signal(register)
        is_plain_bit = module.signals.get(register.target) == Signal("reg", initial="1'h0")
        if source and is_plain_bit and {v for _, v in register.branches} <= {source, "1'h0"}:
            links[register.target] = (register, source)

    def conditions(name: str) -> list[str]:
        return [condition for condition, _ in links[name][0].branches]

    following: dict[str, str] = {}
    for name, (_, source) in links.items():
        if source in links and conditions(source) == conditions(name):
            following.setdefault(source, name)

    taps: dict[str, str] = {}
    followers = set(following.values())
    for first in (name for name in links if name not in followers):
        chain = [first]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        if (length := len(chain)) < SHORTEST:
            continue
        register, source = links[first]
        line = f"{first}$line"
        module.signals[line] = Signal("reg", width=length, lowest=1, initial=f"{length}'h0")
        shifted = f"{{ {line}[{length - 1}:1], {source} }}"
        values = [(c, shifted if v == source else f"{length}'h0") for c, v in register.branches]
        module.statements.append(Assignment(line, values, is_clocked=True))
        taps |= {name: f"{line}[{cycles}]" for cycles, name in enumerate(chain, 1)}

    def tap(match: re.Match[str]) -> str:
        return taps.get(match[0], match[0])

    module.remove(set(taps))
    for statement in module.statements:
        rewrite(statement, lambda text: NAME.sub(tap, text))
