// Drives a `mesh` with the files from `archsim --stimulus`, and checks its outputs in every cycle.
// Run it in the folder that has them. `archsim grade` defines RECORD_IN as a folder, and the bench then
// only writes the outputs down, so that the array cannot look the right ones up.
module mesh_tb;
  `include "parameters.vh"
  localparam INPUT_BITS = 12 + (ROWS + COLS) * OPERAND_BITS;
  localparam OUTPUT_BITS = 4 + COLS * SUM_BITS;

  reg [INPUT_BITS-1:0] stimulus [0:CYCLES-1];
  reg [OUTPUT_BITS-1:0] expected [0:CYCLES-1];
  reg clock = 0;
  reg unused, row_valid, swap, valid;
  reg [7:0] row;
  reg [COLS*OPERAND_BITS-1:0] top;
  reg [ROWS*OPERAND_BITS-1:0] left;
  wire out_valid;
  wire [COLS*SUM_BITS-1:0] out;
  // The sums matter only while they are valid.
  wire [OUTPUT_BITS-1:0] seen = {3'b0, out_valid, out_valid ? out : {COLS*SUM_BITS{1'b0}}};
  integer cycle;

  mesh #(ROWS, COLS, OUTPUT_STATIONARY, OPERAND_BITS, SUM_BITS) under_test(
      clock, valid, swap, row_valid, row, top, left, out_valid, out);

  task drive;
    begin
      {unused, row_valid, swap, valid, row, top, left} = stimulus[cycle];
      #1 clock = 1;
      #1 clock = 0;
    end
  endtask

`ifdef RECORD_IN
  integer record;
  initial begin
    $readmemh({`RECORD_IN, "stimulus.hex"}, stimulus);
    record = $fopen({`RECORD_IN, "seen.hex"}, "w");
    for (cycle = 0; cycle < CYCLES; cycle = cycle + 1) begin
      drive;
      $fdisplay(record, "%h", seen);
    end
    $finish;
  end
`else
  initial begin
    $readmemh("stimulus.hex", stimulus);
    $readmemh("expected.hex", expected);
    for (cycle = 0; cycle < CYCLES; cycle = cycle + 1) begin
      drive;
      if (seen !== expected[cycle]) $fatal(1, "FAIL in cycle %0d: %h, not %h", cycle, seen, expected[cycle]);
    end
    $display("PASS: %0d cycles", CYCLES);
    $finish;
  end
`endif
endmodule
