// Arithmetic for NewHope's ring.
package ring_pkg;
  localparam int N = 1024;
  localparam int Q = 12289;
  localparam int RECIPROCAL = (1 << 28) / Q;

  typedef logic [13:0] coefficient_t;
  typedef logic [9:0] address_t;

  // x mod Q, for x below 2Q.
  function automatic coefficient_t fold(logic [14:0] x);
    return coefficient_t'(x >= Q ? x - Q : x);
  endfunction
endpackage
