"""Plain Verilog as a family. Yosys reads it into RTLIL, which the flows take like any other."""

from dse.user.verilog.design import VerilogDesign
from dse.user.verilog.grid import verilog_family

__all__ = ["VerilogDesign", "verilog_family"]
