"""Better names for the signals that a generator made by the hundred under one name.

A register that only delays `x` by 3 cycles becomes `x_d3`, and a shift register of `x` becomes
`x_d`. A wire at an instance's port is named after that port, and a port after its wire. A signal
with no name takes that of the one which it feeds. The rest are numbered in the order of their
statements.
"""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import count

from dse.export.tidy.folding import TEMPORARY
from dse.export.tidy.modules import NAME, Assignment, Instance, Module
from dse.export.tidy.ordering import driven

_NAMELESS = ("t", "register", "delayed", "delayed_flag")
_SHIFT = re.compile(r"\{ \S+\$line\[\d+:1\], (\S+) \}")
_CONSTANT = re.compile(r"\d+'\w+")


def new_names(modules: Mapping[str, Module], top: str) -> dict[str, dict[str, str]]:
    """For each module, the new name of each of its signals and instances."""
    telling = {name: telling_names(module) for name, module in modules.items()}
    telling[top] |= {name for name, signal in modules[top].signals.items() if signal.direction}
    hints: dict[str, dict[str, str]] = {name: {} for name in modules}
    for parent, module in modules.items():
        for instance in module.statements:
            if not isinstance(instance, Instance) or instance.module not in modules:
                continue
            for port, wire in instance.connections.items():
                if wire in telling[parent]:
                    hints[instance.module].setdefault(port, wire)
                elif port in telling[instance.module]:
                    hints[parent].setdefault(wire, f"{_stem(instance.name)}_{port}")
    return {
        name: _rename(module, modules, telling[name], hints[name], keep_ports=name == top)
        for name, module in modules.items()
    }


def _stem(name: str) -> str:
    return "t" if TEMPORARY.fullmatch(name) else name.partition("$")[0]


def telling_names(module: Module) -> set[str]:
    """The signals that have a name to themselves in the source."""
    stems = Counter(map(_stem, module.signals))
    return {name for name in module.signals if stems[name] == 1 and "$" not in name}


def _rename(
    module: Module,
    modules: Mapping[str, Module],
    telling: set[str],
    hints: Mapping[str, str],
    keep_ports: bool,
) -> dict[str, str]:
    names = {name: name for name, s in module.signals.items() if keep_ports and s.direction}
    taken = set(names)
    numbers: dict[str, count[int]] = {}

    def claim(old: str, wanted: str, numbered: bool = False) -> None:
        new = stem = re.sub(r"(?<=\w)__+", "_", wanted)
        while numbered or new in taken:
            new, numbered = f"{stem.rstrip('_')}_{next(numbers.setdefault(stem, count(1)))}", False
        names[old] = new
        taken.add(new)

    instances = [s.name for s in module.statements if isinstance(s, Instance)]
    inputs = [name for name, signal in module.signals.items() if signal.direction == "input"]
    flowing = [name for statement in module.statements for name in driven(statement, modules)]
    signals = dict.fromkeys(n for n in (*inputs, *flowing, *module.signals) if n in module.signals)
    for name in (*signals, *instances):
        if name not in names and (name in telling or name in instances):
            claim(name, _stem(name), numbered="$" in name)

    delayed = {
        statement.target: source
        for statement in module.statements
        if isinstance(statement, Assignment) and (source := delayed_signal(statement))
    }
    shifted = {
        statement.target: match[1]
        for statement in module.statements
        if isinstance(statement, Assignment)
        and (match := _SHIFT.fullmatch(statement.branches[-1][1]))
    }
    readers: dict[str, str] = {}
    for statement in module.statements:
        if isinstance(statement, Assignment) and (targets := NAME.findall(statement.target)):
            for read in NAME.findall(" ".join(" ".join(pair) for pair in statement.branches)):
                if read != targets[0]:
                    readers.setdefault(read, targets[0])

    def purpose(name: str) -> str:
        passed = {name}
        while (reader := readers.get(name)) and reader not in passed:
            if reader in hints or _stem(reader) not in _NAMELESS:
                return f"to_{hints.get(reader) or _stem(reader)}"
            passed.add(name := reader)
        return ""

    origins: dict[str, tuple[str, int]] = {}
    for name in signals:
        if name in names:
            continue
        if name in hints:
            claim(name, hints[name])
        elif (source := shifted.get(name)) in names:
            claim(name, f"{names[source]}_d")
        elif (source := delayed.get(name)) in names:
            origin, cycles = origins.get(source, (names[source], 0))
            origins[name] = (origin, cycles + 1)
            claim(name, f"{origin}_d{cycles + 1}")
        else:
            stem = _stem(name)
            claim(name, (stem in _NAMELESS and purpose(name)) or stem, numbered=True)
    return names


def delayed_signal(register: Assignment) -> str | None:
    """The signal that `register` copies, whatever its reset and its enable."""
    values = [
        value
        for condition, value in register.branches
        if not (condition == "rst" and _CONSTANT.fullmatch(value))
    ]
    is_copy = register.is_clocked and len(values) == 1 and NAME.fullmatch(values[0])
    return values[0] if is_copy else None
