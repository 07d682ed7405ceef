#pragma once

#include <vector>

#include "archsim/engine/result.hpp"
#include "archsim/program/cursor.hpp"
#include "archsim/values/memory.hpp"
#include "core/models/gpu/config.hpp"
#include "core/models/gpu/instructions.hpp"

namespace archsim::rtl {

// A result on its way to a register.
struct LaneWrite {
  double* target;
  double value;
};

// What one machine instruction did as it issued.
struct Issued {
  std::vector<LaneWrite> writes;
  std::int64_t bank_passes = 0;
};

// One block's registers and shared memory, and the lanes that work on them. An instruction reads
// its registers, and memory is read or written, as it issues; registers are written later.
class BlockDatapath {
 public:
  BlockDatapath(const Program& program, Memory& memory, std::int64_t warps, Result& result);

  // How many machine instructions a warp's tile instruction is.
  [[nodiscard]] std::int64_t pieces(const Instruction& instruction) const;
  Issued issue(const Cursor& cursor, std::int64_t warp, std::int64_t piece);

 private:
  struct Element {
    std::int64_t row;
    std::int64_t col;
  };
  // How lanes divide a tile that is loaded or stored.
  struct Vectors {
    Order order;
    std::int64_t bits;
    std::int64_t length;
    std::int64_t in_row;
    std::int64_t copies;
    std::int64_t lanes;
  };

  [[nodiscard]] std::int64_t sharers(const Instruction& instruction) const;
  [[nodiscard]] Vectors vectors_of(const Instruction& instruction) const;
  [[nodiscard]] gpu::RequestDeal deal_of(const Instruction& instruction) const;
  double& cell(int operand, Element element);
  void move(std::int64_t request, Issued& issued);
  void move_element(Element element, Issued& issued);
  static std::int64_t sector_of(const Tensor& tensor, Element element, std::int64_t bits);
  void read_for_group();
  void compute(Element element, Issued& issued);

  const Program& program_;
  Memory& memory_;
  std::int64_t warps_;
  Result& result_;
  std::vector<std::vector<BufferValues>> buffers_;  // by buffer, then by warp if each has its own

  const Instruction* instruction_ = nullptr;
  std::int64_t warp_ = 0;
  std::vector<Tile> tiles_;
};

}  // namespace archsim::rtl
