// Gives tiny_ntt the streams of the family `ntt`. It is simulated, and never counted.
module adapter
  import ring_pkg::*;
(
    input  logic         clk,
    input  logic         rst,
    input  logic [1:0]   command_payload,
    input  logic         command_valid,
    output logic         command_ready,
    input  coefficient_t operands_payload,
    input  logic         operands_valid,
    output logic         operands_ready,
    output coefficient_t results_payload,
    output logic         results_valid,
    input  logic         results_ready,
    output logic [1:0]   passes_payload,
    output logic         passes_valid
);
  enum logic [2:0] {IDLE, LOAD, COMPUTE, FETCH, SEND} state;
  address_t address;

  assign command_ready  = state == IDLE;
  assign operands_ready = state == LOAD;
  assign results_valid  = state == SEND;
  assign passes_payload = '0;
  wire loads = operands_valid && operands_ready;
  wire sends = results_valid && results_ready;
  wire is_last = address == '1;

  tiny_ntt core (
      .clk_i(clk),
      .rst_ni(!rst),
      .start_i(loads && is_last),
      .done_o(passes_valid),
      .write_i(loads),
      .address_i(address),
      .data_i(operands_payload),
      .data_o(results_payload)
  );

  always_ff @(posedge clk)
    if (rst) begin
      state   <= IDLE;
      address <= '0;
    end else begin
      if (loads || sends) address <= address + 10'd1;
      case (state)
        IDLE: if (command_valid) state <= LOAD;
        LOAD: if (loads && is_last) state <= COMPUTE;
        COMPUTE: if (passes_valid) state <= FETCH;
        FETCH: state <= SEND;
        default: if (sends) state <= is_last ? IDLE : FETCH;
      endcase
    end
endmodule
