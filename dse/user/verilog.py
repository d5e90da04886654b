"""Plain Verilog as a family. Yosys reads it into RTLIL, which the flows take like any other."""

from __future__ import annotations

import codecs
import dataclasses
import hashlib
import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from dse import designs
from dse.core import cache, values
from dse.core.errors import BadInput
from dse.designs.base import Design, parameter
from dse.results.row import Hazard
from dse.sim import compiled
from dse.user.families import check_names, family

if TYPE_CHECKING:
    from dse.core.netlist import Netlist
    from dse.sim import Phase, Trace

MAX_BYTES = 64 << 20
_KEYS = ("verilog", "top", "name", "cycles", "bench", "parameters")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class VerilogSource:
    #: Each file's name as the sweep gave it, and its contents.
    files: tuple[tuple[str, bytes], ...]
    top: str
    #: Each parameter's name in the Verilog. Its column is the same in lower case.
    parameters: tuple[str, ...]
    cycles: int | None
    #: The family whose bench the top module must pass.
    bench: type[Design] | None
    #: Each file's full path, and its checksum.
    checksums: tuple[tuple[str, str], ...]

    @cached_property
    def key(self) -> str:
        files = [(name, hashlib.sha256(text).hexdigest()) for name, text in self.files]
        stated = (files, self.top, self.parameters, self.cycles, self.bench and self.bench.name)
        return hashlib.sha256(repr(stated).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class VerilogDesign(Design):
    """A top module in a user's Verilog files."""

    source: ClassVar[VerilogSource]

    def __post_init__(self) -> None:
        self._model()

    def _model(self) -> Design | None:
        """The point of the bench's family that has this point's parameters of the same names."""
        model = self.source.bench
        if model is None:
            return None
        shared = {field.name for field in dataclasses.fields(model)}
        return designs.create(model, {k: v for k, v in self.parameters().items() if k in shared})

    def netlist(self, target: str | None = None) -> Netlist:
        from dse.user.verilog_netlist import read_netlist

        settings = {name: getattr(self, name.lower()) for name in self.source.parameters}
        model = self._model()
        streams = model.netlist().ports if model else ()
        return read_netlist(self.source.files, self.source.top, settings, streams)

    def posed(self) -> str:
        """A module that passes a family's bench competes with that family."""
        model = self._model()
        return model.posed() if model else super().posed()

    def counting_key(self) -> str:
        model = self._model()
        return model.counting_key() if model else ""

    def hazards(self) -> Iterable[Hazard]:
        model = self._model()
        return model.hazards() if model else ()

    def bench(self) -> Iterable[Phase] | None:
        model = self._model()
        return model.bench() if model else None

    def simulate(
        self, phases: Iterable[Phase], vcd: Path | None = None, *, netlist: Netlist | None = None
    ) -> Trace:
        return compiled.run(netlist or self.netlist(), phases, vcd)

    def figures(self, trace: Trace) -> dict[str, int]:
        if model := self._model():
            return model.figures(trace)
        return {} if self.source.cycles is None else {"cycles": self.source.cycles}


def verilog_family(grid: Mapping[str, Any], folder: Path) -> tuple[type[Design], dict[str, Any]]:
    """The family that a sweep's `[[grid]]` of Verilog describes, and the grid that is left."""
    stated = {key.lower(): value for key, value in grid.items() if key.lower() in _KEYS}
    rest = {key: value for key, value in grid.items() if key.lower() not in _KEYS}
    top, settings = stated.get("top"), stated.get("parameters", {})
    if not isinstance(top, str) or not _IDENTIFIER.fullmatch(top):
        raise BadInput('a grid of Verilog needs the name of its top module, as in top = "my_core"')
    if not isinstance(settings, Mapping):
        raise BadInput("parameters must be a table, as in parameters = { WIDTH = [8, 16] }")
    fields = {name.lower(): _field(name, value) for name, value in settings.items()}
    if len(fields) < len(settings):
        raise BadInput(f"two parameters of {top} differ only in letter case; rename one")
    name = stated.get("name", top)
    check_names(name, fields, f"the grid of {top}")

    cycles, bench = stated.get("cycles"), stated.get("bench")
    if cycles is not None and bench is not None:
        raise BadInput(f"the bench counts the cycles of {top}; leave out cycles")
    if cycles is not None and (cycles := values.integer(cycles, "cycles")) < 1:
        raise BadInput(f"cycles={cycles} must be at least 1")
    source = VerilogSource(
        _read_files(stated["verilog"], folder),
        top,
        tuple(settings),
        cycles,
        None if bench is None else family(str(bench), folder),
        _checksums(stated["verilog"], folder),
    )
    cls = dataclasses.make_dataclass(
        top,
        [(column, *field) for column, field in fields.items()],
        bases=(VerilogDesign,),
        namespace={"name": name, "source": source, "__doc__": f"The Verilog module {top}."},
        frozen=True,
        kw_only=True,
    )
    return cls, rest | {key.lower(): value for key, value in settings.items()}


def _field(name: str, given: object) -> tuple[Any, Any]:
    if not _IDENTIFIER.fullmatch(name) or keyword.iskeyword(name.lower()):
        raise BadInput(f"{name!r} cannot be swept as a Verilog parameter; rename it")
    if hasattr(VerilogDesign, name.lower()) or name.lower() in ("name", "source"):
        raise BadInput(f"the parameter {name} has a name that every design uses; rename it")
    listed = given if isinstance(given, list) else [given]
    if not listed or not all(isinstance(value, int | str) for value in listed):
        raise BadInput(f"the parameter {name} must be a whole number or text, or a list of them")
    kind = bool if all(isinstance(value, bool) for value in listed) else int | str
    return kind, parameter(listed[0], f"the Verilog parameter {name}")


def _read_files(given: object, folder: Path) -> tuple[tuple[str, bytes], ...]:
    names = given if isinstance(given, list) else [given]
    if not all(isinstance(name, str) for name in names):
        raise BadInput('verilog must list files, as in verilog = ["my_core.v"]')
    files, size = {}, 0
    for name in map(str, names):
        path = folder / Path(name).expanduser()
        if not path.is_file():
            raise BadInput(f"there is no file {path}")
        if (size := size + path.stat().st_size) > MAX_BYTES:
            raise BadInput(f"{name} takes the grid's files past the limit of {MAX_BYTES >> 20} MB")
        files[name] = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if not any(name.lower().endswith((".v", ".sv")) for name in files):
        raise BadInput("verilog must list at least one .v or .sv file")
    return tuple(files.items())


def _checksums(given: Any, folder: Path) -> tuple[tuple[str, str], ...]:
    names = given if isinstance(given, list) else [given]
    files = ((folder / Path(name).expanduser()).resolve() for name in names)
    return tuple((str(file), cache.checksum(file) or "") for file in files)
