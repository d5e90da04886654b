// c = a * b mod Q by Barrett's method: one product a cycle, with a latency of 5.
// Its ports are those of the built-in family `modmul`, so that family's bench can check it.
module barrett_mul #(
  parameter Q = 12289,
  parameter W = $clog2(Q)
) (
  input wire clk,
  input wire rst,
  input wire [2*W-1:0] operands_payload,  // {b, a}
  input wire operands_valid,
  output reg [W-1:0] results_payload,
  output wire results_valid
);
  // A product is below 2^2W, so the quotient estimated with MU is short by at most one.
  localparam [2*W:0] POWER = {1'b1, {2*W{1'b0}}};
  localparam [W:0] MU = POWER / Q;
  localparam [W-1:0] MODULUS = Q;

  reg [W-1:0] a, b, quotient;
  reg [2*W-1:0] product;
  reg [W:0] low, remainder;
  reg [4:0] valid = 0;
  wire [3*W-1:0] scaled = product * MU;

  always @(posedge clk) begin
    {b, a} <= operands_payload;
    product <= a * b;
    quotient <= scaled[3*W-1:2*W];
    low <= product[W:0];
    remainder <= low - quotient * MODULUS;
    results_payload <= remainder >= MODULUS ? remainder - MODULUS : remainder;
    valid <= rst ? 5'b0 : {valid[3:0], operands_valid};
  end

  assign results_valid = valid[4];
endmodule
