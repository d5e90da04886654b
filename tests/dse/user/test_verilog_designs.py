import re

import pytest

from dse import designs, user
from dse.core.errors import BadInput, ToolError

CORE = """`include "sizes.vh"
module unit #(parameter N = 1, parameter [63:0] BIG = 0, parameter MODE = "", parameter DELTA = 0) (
  output [N+`EXTRA-1:0] wide, output [BIG[63:60]:0] big,
  output [(MODE == "a; \\"b\\"" ? 8 : 1):0] mode,
  output [(DELTA < 0 ? 4 : 1):0] delta, output [7:0] entry);
  reg [7:0] rom [0:0];
  initial $readmemh("rom.hex", rom);
  assign entry = rom[0] + N;
endmodule
"""
NAME = "rtl/ψ's core; 1.v"


@pytest.fixture
def family(tmp_path):
    (tmp_path / "rtl").mkdir()
    (tmp_path / "rtl/sizes.vh").write_text("`define EXTRA 2\n")
    (tmp_path / "rtl/rom.hex").write_text("a5\n")

    def make(text=CORE, **grid):
        (tmp_path / NAME).write_text(text, encoding="utf-8")
        files = [NAME, "rtl/sizes.vh", "rtl/rom.hex"]
        return user.verilog_family({"verilog": files, "top": "unit", **grid}, tmp_path)

    return make


def test_parameters_includes_and_memory_files_reach_the_netlist(family):
    parameters = {"N": [3, 4], "BIG": "2^64-1", "MODE": 'a; "b"', "DELTA": -1}
    cls, grid = family(parameters=parameters, cycles=12, targets=["xc7"])
    assert grid == {"targets": ["xc7"], "n": [3, 4], "big": "2^64-1", "mode": 'a; "b"', "delta": -1}
    design = designs.create(cls, {"N": "4", "big": grid["big"]})
    rtlil = design.netlist().rtlil
    widths = {name: int(n) for n, name in re.findall(r"width (\d+) output \d+ \\(\w+)", rtlil)}
    assert widths == {"wide": 6, "big": 16, "mode": 9, "delta": 5, "entry": 8}
    assert "10100101" in rtlil
    assert (design.name, design.bench(), design.figures([])) == ("unit", None, {"cycles": 12})


def test_a_comment_changes_no_circuit_key(family):
    plain, noted = family()[0](), family("\ufeff// A note.\r\n" + CORE)[0]()
    assert plain.netlist().key == noted.netlist().key
    assert plain.netlist().key != family(CORE.replace("] + N", "] - N"))[0]().netlist().key
    keys = [plain, noted, family(cycles=5)[0]()]
    assert len({user.source_key(design) for design in keys}) == 3


@pytest.mark.parametrize(
    ("text", "grid", "cause"),
    [
        (CORE.replace("assign", "asign"), {}, f"{NAME}:8: .*syntax error"),
        (CORE, {"top": "other"}, "define no module other"),
        (CORE, {"parameters": {"WIDTH": 3}}, "WIDTH"),
        (
            CORE,
            {"bench": "modmul"},
            "have a 1-bit input clk, a 28-bit input operands_payload, .*results_valid",
        ),
    ],
)
def test_yosys_errors_name_the_users_file(family, text, grid, cause):
    with pytest.raises(ToolError, match=cause):
        family(text, **grid)[0]().netlist()


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ({"verilog": ["absent.v"]}, "there is no file"),
        ({"verilog": ["rtl/rom.hex"]}, "at least one .v"),
        ({"verilog": 3}, "must list files"),
        ({"top": "unit; shell"}, "name of its top module"),
        ({"name": "modmul"}, "built-in family"),
        ({"cycles": 0}, "at least 1"),
        ({"cycles": 3, "bench": "modmul"}, "leave out cycles"),
        ({"bench": "modmull"}, "did you mean 'modmul'"),
        ({"parameters": [1]}, "must be a table"),
        ({"parameters": {"N": 1, "n": 2}}, "letter case"),
        ({"parameters": {"N -x": 1}}, "cannot be swept"),
        ({"parameters": {"N": 1.5}}, "whole number or text"),
        ({"parameters": {"UNSEEN": "768"}}, "may be a number or text"),
        ({"verilog": ["rtl/*.sv"]}, "there is no file"),
        ({"include_dirs": ["absent"]}, "not a folder"),
        ({"defines": {"A": "1\n`include x"}}, "a line of text"),
        ({"adapter": "outer"}, "is for a bench"),
        ({"bench": "ntt", "operations": ["forwards"]}, "did you mean 'forward'"),
        ({"bench": "ntt", "problem": {"rng": "kyber"}}, "did you mean 'ring'"),
    ],
)
def test_a_bad_grid_is_refused(family, grid, cause):
    with pytest.raises(BadInput, match=cause):
        family(**grid)
