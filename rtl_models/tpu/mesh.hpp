#pragma once

#include <memory>

#include "rtl_models/probes.hpp"

namespace archsim::rtl {

// A systolic array's registers: skew on the left and top edges, the PEs, and deskew at the bottom.
// rtl_models/verilog/mesh.v is the same circuit, but for MeshInput::shifts.
//
// Row r and column c see an input r and c cycles late, so PE (r, c) acts on it r + c cycles after
// it was driven. With ws and is, a vector's results appear R + C - 2 cycles after it; with os, a
// row of shadow registers appears C - 1 cycles after it is asked for.
class Mesh {
 public:
  virtual ~Mesh() = default;

  // One rising edge.
  virtual void clock(const MeshInput& input, MeshOutput& output) = 0;
  virtual void read_pes(std::vector<PeValues>& pes) const = 0;
};

// `sum_type` is fp32, fp64 or int32.
std::unique_ptr<Mesh> make_mesh(std::int64_t rows, std::int64_t cols, bool output_stationary,
                                DType sum_type);

}  // namespace archsim::rtl
