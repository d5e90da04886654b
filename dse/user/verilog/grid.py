"""Reads a sweep's `[[grid]]` of Verilog into a family."""

import dataclasses
import keyword
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dse.core import values
from dse.core.errors import BadInput
from dse.designs.base import Design, parameter
from dse.user.families import check_names, family
from dse.user.verilog.design import VerilogDesign, VerilogSource
from dse.user.verilog.tree import gather

_FOR_A_BENCH = ("adapter", "problem", "operations", "clock", "reset")
_KEYS = ("verilog", "top", "name", "cycles", "bench", "parameters", "include_dirs", "defines")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def verilog_family(grid: Mapping[str, Any], folder: Path) -> tuple[type[Design], dict[str, Any]]:
    """The family that the grid describes, and the grid that is left."""
    known = {values.plain(key): key for key in (*_KEYS, *_FOR_A_BENCH)}
    stated = {known[values.plain(k)]: v for k, v in grid.items() if values.plain(k) in known}
    rest = {key: value for key, value in grid.items() if values.plain(key) not in known}
    source = _source(stated, folder)
    settings = stated.get("parameters", {})
    declared = source.tree.module_text(source.adapter or source.top)
    fields = {name.lower(): _field(name, value, declared) for name, value in settings.items()}
    if len(fields) < len(settings):
        raise BadInput(f"two parameters of {source.top} differ only in letter case; rename one")
    name = stated.get("name", source.top)
    check_names(name, fields, f"the grid of {source.top}")
    cls = dataclasses.make_dataclass(
        source.top,
        [(column, kind, field) for column, (kind, field, _) in fields.items()],
        bases=(VerilogDesign,),
        namespace={"name": name, "source": source, "__doc__": f"The Verilog module {source.top}."},
        frozen=True,
        kw_only=True,
    )
    return cls, rest | {column: given for column, (*_, given) in fields.items()}


def _source(stated: Mapping[str, Any], folder: Path) -> VerilogSource:
    top, adapter = stated.get("top"), stated.get("adapter")
    if not _is_name(top):
        raise BadInput('a grid of Verilog needs the name of its top module, as in top = "my_core"')
    if adapter is not None and not _is_name(adapter):
        raise BadInput("adapter must be the name of a module; list its file in verilog")
    settings = _table(stated, "parameters", "{ WIDTH = [8, 16] }")
    cycles, bench = stated.get("cycles"), stated.get("bench")
    if cycles is not None and bench is not None:
        raise BadInput(f"the bench counts the cycles of {top}; leave out cycles")
    if cycles is not None and (cycles := values.integer(cycles, "cycles")) < 1:
        raise BadInput(f"cycles={cycles} must be at least 1")
    for key in _FOR_A_BENCH if bench is None else ():
        if key in stated:
            raise BadInput(f'{key} is for a bench; add one, as in bench = "ntt"')
    model = None if bench is None else family(str(bench), folder)
    problem = _table(stated, "problem", '{ ring = "ml-kem" }')
    defines = _defines(stated.get("defines", {}))
    given = (each for value in settings.values() for each in _listed(value))
    strings = [text.strip('"') for text in (*given, *defines.values()) if isinstance(text, str)]
    files = _texts(stated, "verilog", 'files, as in verilog = ["my_core.v"]') or ()
    folders = _texts(stated, "include_dirs", 'folders, as in include_dirs = ["include"]') or ()
    return VerilogSource(
        tree=gather(files, folders, strings, folder),
        top=str(top),
        defines=defines,
        parameters=tuple(settings),
        cycles=cycles,
        bench=model,
        problem=values.read_fields(model, problem, f"{model.name} parameter") if model else {},
        operations=model and _operations(stated, model),
        adapter=adapter,
        clocks=_texts(stated, "clock", 'ports, as in clock = "clk_i"'),
        resets=_texts(stated, "reset", 'ports, as in reset = "!rst_n"'),
    )


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(_IDENTIFIER.fullmatch(value))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _table(stated: Mapping[str, Any], key: str, example: str) -> Mapping[str, Any]:
    if not isinstance(table := stated.get(key, {}), Mapping):
        raise BadInput(f"{key} must be a table, as in {key} = {example}")
    return table


def _texts(stated: Mapping[str, Any], key: str, what: str) -> tuple[str, ...] | None:
    if key not in stated:
        return None
    if not all(isinstance(text, str) and text for text in _listed(stated[key])):
        raise BadInput(f"{key} must list {what}")
    return tuple(_listed(stated[key]))


def _operations(stated: Mapping[str, Any], model: type[Design]) -> tuple[str, ...] | None:
    names = _texts(stated, "operations", 'operations, as in operations = ["forward"]') or ()
    chosen = {values.choose(f"{model.name} operation", name, model.operations) for name in names}
    kept = tuple(name for name in model.operations if name in chosen)
    return kept if 0 < len(kept) < len(model.operations) else None


def _defines(given: object) -> dict[str, str]:
    """From a table, or from words as a command line has them. `false` leaves one undefined."""
    if not isinstance(given, Mapping):
        words = (str(word).partition("=") for word in _listed(given))
        given = {name.strip(): text if equals else True for name, equals, text in words}
    defines = {}
    for name, value in given.items():
        text = "1" if value is True else str(value)
        is_one_line = text.isprintable() and not text.endswith("\\")
        if not (_is_name(name) and isinstance(value, int | str) and is_one_line):
            raise BadInput("defines must give names a number or a line of text, as in { W = 8 }")
        if value is not False:
            defines[name] = text
    return defines


def _field(name: str, given: object, module_text: str) -> tuple[Any, Any, object]:
    """A parameter's type, its declaration, and its values for the grid."""
    if not _is_name(name) or keyword.iskeyword(name.lower()):
        raise BadInput(f"{name!r} cannot be swept as a Verilog parameter; rename it")
    if hasattr(VerilogDesign, name.lower()) or name.lower() in ("name", "source"):
        raise BadInput(f"the parameter {name} has a name that every design uses; rename it")
    listed = _listed(given)
    if not listed or not all(isinstance(value, int | str) for value in listed):
        raise BadInput(f"the parameter {name} must be a whole number or text, or a list of them")
    kind: Any = bool if all(isinstance(value, bool) for value in listed) else int | str
    texts = [value for value in listed if isinstance(value, str)]
    quoted = [text[1:-1] for text in texts if re.fullmatch('".*"', text)]
    default = next(iter(re.findall(rf"\b{name}\s*=\s*(\S)", module_text)), "")
    if len(quoted) == len(listed):
        kind, given = str, quoted if isinstance(given, list) else quoted[0]
    elif default == '"' and len(texts) == len(listed):
        kind = str
    elif not re.fullmatch(r"[-\d']", default) and any(re.fullmatch(r"\d{1,18}", t) for t in texts):
        raise BadInput(
            f"{name} is digits in quotes, which may be a number or text; leave out the quotes, or "
            f"write text as '\"{texts[0]}\"'"
        )
    return kind, parameter(_listed(given)[0], f"the Verilog parameter {name}"), given
