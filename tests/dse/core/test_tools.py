import pytest

from dse.core import tools
from dse.core.errors import ToolError


def test_a_failure_after_abc_still_names_its_cause(tmp_path):
    (tmp_path / "a.v").write_text("module a(input x, y, output z); assign z = x & y; endmodule")
    script = "read_verilog a.v; techmap; abc; no_such_pass"
    with pytest.raises(ToolError, match="No such command: no_such_pass"):
        tools.run("yosys", ["-q", "-l", "yosys.log", "-p", script], tmp_path)
