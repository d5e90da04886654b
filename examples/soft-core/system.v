// PicoRV32 with 32 KiB of RAM at 0, the ML-KEM core at 0x10000000, and at 0x20000000 a console:
// a character, a number to print, and the count of cycles.
`timescale 1ns / 1ps
module system;
  reg clk = 0, rst = 1;
  always #5 clk = !clk;
  initial #100 rst = 0;

  wire cyc, stb, we, trap, kem_ack, kem_err;
  wire [3:0] sel;
  wire [31:0] address, written, kem_word;
  reg [31:0] word, cycles = 0, ram[0:8191];
  reg ack = 0;
  wire is_kem = address[28];
  initial $readmemh("firmware.hex", ram);

  picorv32_wb #(.BARREL_SHIFTER(1), .ENABLE_FAST_MUL(1), .STACKADDR(32768)) cpu (
    .wb_clk_i(clk), .wb_rst_i(rst), .wbm_cyc_o(cyc), .wbm_stb_o(stb), .wbm_we_o(we),
    .wbm_sel_o(sel), .wbm_adr_o(address), .wbm_dat_o(written), .trap(trap),
    .wbm_dat_i(is_kem ? kem_word : word), .wbm_ack_i(ack || kem_ack)
  );
  kem accelerator (
    .clk_i(clk), .rst_i(rst), .cyc_i(cyc), .stb_i(stb && is_kem), .we_i(we), .adr_i(address),
    .sel_i(sel), .dat_i(written), .dat_o(kem_word), .ack_o(kem_ack), .err_o(kem_err)
  );

  wire asking = cyc && stb && !is_kem && !ack;
  always @(posedge clk) begin
    cycles <= cycles + 1;
    ack <= asking;
    word <= address[29] ? cycles : ram[address[14:2]];
    if (asking && we && address[29]) begin
      if (address[2]) $write("%0d", written);
      else $write("%c", written[7:0]);
    end else if (asking && we)
      for (integer at = 0; at < 4; at++)
        if (sel[at]) ram[address[14:2]][8*at+:8] <= written[8*at+:8];
    if (kem_err || cycles > 20_000_000) $fatal(1, "the firmware has gone astray");
    if (trap) $finish;
  end
endmodule
