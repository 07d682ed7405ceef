// A weight-stationary array. rtl_models/verilog/mesh.v is a longer answer, which also does os.

module later #(parameter BITS = 1, CYCLES = 0) (input clock, input [BITS-1:0] in, output [BITS-1:0] out);
  reg [BITS*(CYCLES+1)-1:0] past = 0;
  wire [BITS*(CYCLES+2)-1:0] all = {past, in};
  always @(posedge clock) past <= all;
  assign out = all[BITS*CYCLES +: BITS];
endmodule

module mesh #(parameter ROWS = 4, COLS = 4, OUTPUT_STATIONARY = 0, OPERAND_BITS = 8, SUM_BITS = 32) (
    input clock,
    input valid, swap, row_valid,
    input [7:0] row,
    input [COLS*OPERAND_BITS-1:0] top,
    input [ROWS*OPERAND_BITS-1:0] left,
    output out_valid,
    output [COLS*SUM_BITS-1:0] out);

  wire [SUM_BITS-1:0] partial [0:ROWS][0:COLS-1];
  later #(1, ROWS + COLS - 1) done(clock, valid, out_valid);

  genvar r, c;
  for (c = 0; c < COLS; c = c + 1) begin : columns
    wire loads;
    wire [7:0] loaded_row;
    wire [OPERAND_BITS-1:0] weight;
    later #(9 + OPERAND_BITS, c) skew(clock, {row_valid, row, top[c*OPERAND_BITS +: OPERAND_BITS]},
                                      {loads, loaded_row, weight});
    later #(SUM_BITS, COLS - 1 - c) deskew(clock, partial[ROWS][c], out[c*SUM_BITS +: SUM_BITS]);
    assign partial[0][c] = 0;

    for (r = 0; r < ROWS; r = r + 1) begin : pes
      wire swaps;
      wire signed [OPERAND_BITS-1:0] a;
      reg signed [OPERAND_BITS-1:0] held = 0, shadow = 0;
      reg signed [SUM_BITS-1:0] sum = 0;
      wire signed [OPERAND_BITS-1:0] b = swaps ? shadow : held;
      // r cycles of skew, and then c hops to the right.
      later #(1 + OPERAND_BITS, r + c) hops(clock, {swap, left[r*OPERAND_BITS +: OPERAND_BITS]}, {swaps, a});
      always @(posedge clock) begin
        if (loads && loaded_row == r) shadow <= weight;
        held <= b;
        sum <= $signed(partial[r][c]) + a * b;
      end
      assign partial[r+1][c] = sum;
    end
  end
endmodule
