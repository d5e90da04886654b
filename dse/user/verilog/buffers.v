// Vendors' clock and pad buffers take no area in the fabric, so they are read as wires.
// A module of the same name among the user's files comes first.
module BUFG (input I, output O); assign O = I; endmodule
module BUFH (input I, output O); assign O = I; endmodule
module IB (input I, output O); assign O = I; endmodule
module OB (input I, output O); assign O = I; endmodule
module IBUF #(parameter IOSTANDARD = "", IBUF_LOW_PWR = "", CAPACITANCE = "") (input I, output O);
  assign O = I;
endmodule
module IBUFG #(parameter IOSTANDARD = "", IBUF_LOW_PWR = "", CAPACITANCE = "") (input I, output O);
  assign O = I;
endmodule
module OBUF #(parameter IOSTANDARD = "", DRIVE = 0, SLEW = "", CAPACITANCE = "") (input I, output O);
  assign O = I;
endmodule
