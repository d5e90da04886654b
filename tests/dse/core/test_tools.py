import sys

import pytest

from dse.core import tools
from dse.core.errors import ToolError


def test_a_failure_after_abc_still_names_its_cause(tmp_path):
    (tmp_path / "a.v").write_text("module a(input x, y, output z); assign z = x & y; endmodule")
    script = "read_verilog a.v; techmap; abc; no_such_pass"
    with pytest.raises(ToolError, match="No such command: no_such_pass"):
        tools.run("yosys", ["-q", "-l", "yosys.log", "-p", script], tmp_path)


def test_with_no_home_to_write_in_the_tools_keep_their_files_in_the_cache(tmp_path, monkeypatch):
    (tmp_path / "home").write_text("not a folder")
    for name in ("XDG_CACHE_HOME", "YOWASP_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DSE_CACHE", str(tmp_path / "cache"))
    show = ["-S", "-c", "import os; print(os.environ['YOWASP_CACHE_DIR'])"]
    assert tools.run(sys.executable, show, tmp_path).strip() == str(tmp_path / "cache/tools")
