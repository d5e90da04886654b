// NewHope's forward transform, in place in one RAM. It aims to be small: a butterfly takes 8 cycles.
//
// While it is idle, the port reads and writes the polynomial, and a read takes a cycle. A pulse on
// start_i begins the transform, and done_o pulses with its last write.
module tiny_ntt
  import ring_pkg::*;
(
    input  logic         clk_i,
    input  logic         rst_ni,
    input  logic         start_i,
    output logic         done_o,
    input  logic         write_i,
    input  address_t     address_i,
    input  coefficient_t data_i,
    output coefficient_t data_o
);
  coefficient_t ram[N];
  // Entry k is the root, 7, to the power of k's ten bits reversed.
  coefficient_t zetas[N];
  initial $readmemh("zetas.hex", zetas);

  logic busy;
  logic [2:0] step;
  address_t k;
  // A butterfly joins the coefficients at `lower` and `lower + span`.
  address_t lower, span;
  wire address_t upper = lower | span;
  wire [10:0] following = (11'(upper) + 11'd1) & ~11'(span);
  wire ends_block = (lower | ~(span - 10'd1)) == '1;

  always_ff @(posedge clk_i or negedge rst_ni)
    if (!rst_ni) busy <= 1'b0;
    else busy <= start_i || (busy && !done_o);

  always_ff @(posedge clk_i)
    if (!busy) begin
      step  <= '0;
      k     <= 10'd1;
      lower <= '0;
      span  <= address_t'(N / 2);
    end else begin
      step <= step + 3'd1;
      if (step == 7) begin
        lower <= following[9:0];
        k     <= k + 10'(ends_block);
        if (following[10]) span <= span >> 1;
      end
    end

  assign done_o = busy && step == 7 && following[10] && span == 1;

  // Step 0 reads the upper coefficient, and Barrett's reduction of its product is ready by step 6.
  coefficient_t zeta, factor, kept, twiddled;
  logic [27:0] product;
  logic [14:0] quotient, remainder;
  always_ff @(posedge clk_i) begin
    zeta <= zetas[k];
    if (step == 1) factor <= data_o;
    if (step == 2) kept <= data_o;
    product   <= factor * zeta;
    quotient  <= 15'(43'(product) * 43'(RECIPROCAL) >> 28);
    remainder <= 15'(product) - 15'(quotient * 15'(Q));
    twiddled  <= fold(remainder);
  end

  wire is_upper = step == 0 || step == 7;
  wire address_t address = !busy ? address_i : is_upper ? upper : lower;
  wire [14:0] sum = step[0] ? 15'(kept) + 15'(Q) - 15'(twiddled) : 15'(kept) + 15'(twiddled);
  always_ff @(posedge clk_i) begin
    if (busy ? step >= 6 : write_i) ram[address] <= busy ? fold(sum) : data_i;
    data_o <= ram[address];
  end
endmodule
