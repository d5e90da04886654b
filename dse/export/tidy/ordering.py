"""Puts a module's statements in the order in which data flows through them."""

import re
from collections.abc import Iterator, Mapping

from dse.export.tidy.modules import NAME, Assignment, Instance, Module, Statement, expressions

_ASSIGNED = re.compile(r"^ +(?:initial )?([\w$]+)\S* .*?<?= ", re.MULTILINE)


def driven(statement: Statement, modules: Mapping[str, Module]) -> list[str]:
    """The signals to which `statement` gives values. Those of a vendor's cell are not known."""
    if isinstance(statement, Assignment):
        return NAME.findall(statement.target)
    if isinstance(statement, Instance):
        ports = modules[statement.module].signals if statement.module in modules else {}
        return [
            name
            for port, wires in statement.connections.items()
            if port in ports and ports[port].direction == "output"
            for name in NAME.findall(wires)
        ]
    return list(dict.fromkeys(_ASSIGNED.findall(statement.text)))


def order(module: Module, modules: Mapping[str, Module]) -> None:
    """Each statement follows those that it reads, except where it closes a loop."""
    statements = module.statements
    drivers: dict[str, list[int]] = {}
    for index, statement in enumerate(statements):
        for name in driven(statement, modules):
            drivers.setdefault(name, []).append(index)

    def sources(names: list[str]) -> Iterator[int]:
        return (index for name in names for index in drivers.get(name, ()))

    outputs = [name for name, signal in module.signals.items() if signal.direction == "output"]
    # A search in depth, with a stack of its own: a delay line can be thousands of registers long.
    stack: list[tuple[int | None, Iterator[int]]] = [
        (None, iter([*sources(outputs), *range(len(statements))]))
    ]
    seen: set[int] = set()
    module.statements = []
    while stack:
        current, waiting = stack[-1]
        index = next((index for index in waiting if index not in seen), None)
        if index is not None:
            seen.add(index)
            stack.append((index, sources(NAME.findall(" ".join(expressions(statements[index]))))))
            continue
        stack.pop()
        if current is not None:
            module.statements.append(statements[current])
