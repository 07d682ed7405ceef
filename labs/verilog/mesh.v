// A weight-stationary systolic array of signed integers. Lane i of a port is port[i*BITS +: BITS].

// Gives its input back CYCLES clock edges later.
module later #(parameter BITS = 1, CYCLES = 0) (input clock, input [BITS-1:0] in, output [BITS-1:0] out);
  reg [BITS*(CYCLES+1)-1:0] past = 0;
  wire [BITS*(CYCLES+2)-1:0] all = {past, in};
  always @(posedge clock) past <= all;
  assign out = all[BITS*CYCLES +: BITS];
endmodule

module mesh #(parameter ROWS = 4, COLS = 4, OUTPUT_STATIONARY = 0, OPERAND_BITS = 8, SUM_BITS = 32) (
    input clock,
    input valid,                          // left is a row of A
    input swap,                           // from this row of A on, use the weights loaded last
    input row_valid,                      // top is a row of weights,
    input [7:0] row,                      // for this row of PEs
    input [COLS*OPERAND_BITS-1:0] top,
    input [ROWS*OPERAND_BITS-1:0] left,
    output out_valid,                     // out is a row of results
    output [COLS*SUM_BITS-1:0] out);

  // Your array goes here.
  assign out_valid = 0;
  assign out = 0;
endmodule
