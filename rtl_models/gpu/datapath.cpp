#include "rtl_models/gpu/datapath.hpp"

#include <array>
#include <set>

#include "archsim/ops/number_format.hpp"
#include "core/models/gpu/instructions.hpp"
#include "core/models/gpu/register_layout.hpp"
#include "core/models/gpu/traffic.hpp"

namespace archsim::rtl {

using namespace gpu;

BlockDatapath::BlockDatapath(const Program& program, Memory& memory, std::int64_t warps,
                             Result& result)
    : program_(program), memory_(memory), warps_(warps), result_(result) {
  for (const Buffer& buffer : program.buffers) {
    buffers_.emplace_back(buffer.space == kRegisters ? warps : 1,
                          BufferValues(buffer, buffer.slots));
  }
}

std::int64_t BlockDatapath::sharers(const Instruction& instruction) const {
  return is_pooled(program_, instruction) ? warps_ : 1;
}

BlockDatapath::Vectors BlockDatapath::vectors_of(const Instruction& instruction) const {
  const Operand& to = instruction.operands[0];
  const Operand& from = instruction.operands[1];
  const bool writes_memory = to.is_tensor() || instruction.opcode == kSts;
  const auto [order, copies, is_turned] = lane_layout(program_, instruction);
  const std::int64_t bits = bits_of(program_.dtype_of(writes_memory ? to : from));
  const std::int64_t length =
      is_turned ? 1 : std::max<std::int64_t>(1, 8 * width_of(instruction) / bits);
  const std::int64_t in_row = ceil_div(from.along(order).size, length);
  return {order, bits, length, in_row, copies, from.across(order).size * in_row * copies};
}

RequestDeal BlockDatapath::deal_of(const Instruction& instruction) const {
  return {ceil_div(vectors_of(instruction).lanes, kLanes), width_of(instruction),
          sharers(instruction)};
}

std::int64_t BlockDatapath::pieces(const Instruction& instruction) const {
  if (instruction.operands.empty()) return instruction.opcode == kIadd ? instruction.option : 1;
  if (instruction.opcode == kTma) return 1;
  const Operand& tile = instruction.operands[0];
  if (instruction.opcode == kWgmma) return ceil_div(tile.row.size, kMmaRows);
  if (instruction.opcode == kMma) {
    return ceil_div(tile.row.size, kMmaRows) * ceil_div(tile.col.size, kMmaCols);
  }
  if (is_global_access(instruction.opcode) || is_shared_access(instruction.opcode)) {
    return deal_of(instruction).each();
  }
  return ceil_div(tile.row.size * tile.col.size, kLanes * sharers(instruction));
}

double& BlockDatapath::cell(int operand, Element element) {
  std::vector<BufferValues>& copies = buffers_[instruction_->operands[operand].id];
  return copies[copies.size() > 1 ? warp_ : 0].at(tiles_[operand].row + element.row,
                                                  tiles_[operand].col + element.col);
}

Issued BlockDatapath::issue(const Cursor& cursor, std::int64_t warp, std::int64_t piece) {
  instruction_ = &cursor.instruction();
  warp_ = warp;
  tiles_.clear();
  for (const Operand& operand : instruction_->operands) {
    tiles_.push_back(tile_of(program_, cursor.scope(), operand));
  }
  Issued issued;
  if (tiles_.empty()) return issued;
  const std::int64_t number = sharers(*instruction_) == 1 ? piece : piece * warps_ + warp;
  const std::int64_t width = instruction_->operands[0].col.size;
  if (instruction_->opcode == kTma) {
    const RequestDeal deal = deal_of(*instruction_);
    for (std::int64_t own = 0; own < deal.each(); ++own) {
      Issued part;
      move(deal.request(warp, own), part);
    }
  } else if (is_global_access(instruction_->opcode) || is_shared_access(instruction_->opcode)) {
    move(deal_of(*instruction_).request(sharers(*instruction_) == 1 ? 0 : warp, piece), issued);
  } else if (instruction_->opcode == kWgmma) {
    for (std::int64_t at = 0; at < kMmaRows * width; ++at)
      compute({piece * kMmaRows + at / width, at % width}, issued);
    if (piece == 0) read_for_group();
  } else if (instruction_->opcode == kMma) {
    const std::int64_t across = ceil_div(width, kMmaCols);
    for (std::int64_t at = 0; at < kMmaRows * kMmaCols; ++at) {
      compute(
          {number / across * kMmaRows + at / kMmaCols, number % across * kMmaCols + at % kMmaCols},
          issued);
    }
  } else {
    for (std::int64_t at = number * kLanes; at < (number + 1) * kLanes; ++at) {
      compute({at / width, at % width}, issued);
    }
  }
  return issued;
}

void BlockDatapath::read_for_group() {
  const GroupReads reads = group_reads(program_, *instruction_, false);
  for (const int source : {1, 2}) {
    const std::int64_t bytes = source == 1 ? reads.a : reads.b;
    result_.traffic(kSharedLevel, program_.role(instruction_->operands[source]))
        .read(ceil_div(bytes, kBanks * kBankBytes), bytes);
  }
}

void BlockDatapath::compute(Element element, Issued& issued) {
  if (element.row >= tiles_[0].rows || element.col >= tiles_[0].cols) return;  // a masked lane
  const std::vector<Operand>& operands = instruction_->operands;
  const DType type = program_.dtype_of(operands[0]);
  double value = cell(0, element);
  if (is_arithmetic(instruction_->opcode)) {
    const auto source = [&](int number) {
      if (number >= std::ssize(operands)) return 0.0;
      const Operand& operand = operands[number];
      if (!operand.is_buffer()) return operand.number;
      return cell(number, {operand.row.size == 1 ? 0 : element.row,
                           operand.col.size == 1 ? 0 : element.col});
    };
    value = round_to(type, evaluate(instruction_->opcode, source(1), source(2), source(3)));
  } else {
    for (std::int64_t k = 0; k < tiles_[1].cols; ++k) {
      value = multiply_add(type, cell(1, {element.row, k}), cell(2, {k, element.col}), value);
    }
    result_.macs += tiles_[1].cols;
  }
  issued.writes.push_back({&cell(0, element), value});
}

void BlockDatapath::move_element(Element element, Issued& issued) {
  const Operand& to = instruction_->operands[0];
  const Operand& from = instruction_->operands[1];
  const double value = from.is_tensor()
                           ? memory_.read(from.id, tiles_[1].matrix, tiles_[1].row + element.row,
                                          tiles_[1].col + element.col)
                           : cell(1, element);
  if (to.is_tensor()) {
    (memory_.*(instruction_->opcode == kRed ? &Memory::add : &Memory::write))(
        to.id, tiles_[0].matrix, tiles_[0].row + element.row, tiles_[0].col + element.col, value);
  } else if (program_.buffer(to).space == kShared) {
    cell(0, element) = memory_.rounding(program_.role(to), program_.dtype_of(to))(value);
  } else {
    issued.writes.push_back(
        {&cell(0, element), memory_.rounding(program_.role(to), program_.dtype_of(to))(value)});
  }
}

std::int64_t BlockDatapath::sector_of(const Tensor& tensor, Element element, std::int64_t bits) {
  const std::int64_t at = tensor.order == Order::kRow ? element.row * tensor.pitch() + element.col
                                                      : element.col * tensor.pitch() + element.row;
  return at * bits / (8 * kSectorBytes);
}

// Banks and sectors are counted from the tile's corner, as the machine is specified.
void BlockDatapath::move(std::int64_t request, Issued& issued) {
  const int opcode = instruction_->opcode;
  const Vectors vectors = vectors_of(*instruction_);
  const Operand& shared = instruction_->operands[opcode == kLds ? 1 : 0];
  const Operand& global = instruction_->operands[opcode == kStg || opcode == kRed ? 0 : 1];
  std::array<std::set<std::int64_t>, kBanks> banks;
  std::set<std::int64_t> sectors;
  for (std::int64_t lane = request * kLanes; lane < std::min(vectors.lanes, (request + 1) * kLanes);
       ++lane) {
    const std::int64_t across = lane / vectors.copies / vectors.in_row;
    const std::int64_t first = lane / vectors.copies % vectors.in_row * vectors.length;
    for (std::int64_t along = first;
         along < std::min(first + vectors.length, global.along(vectors.order).size); ++along) {
      const Element element =
          vectors.order == Order::kRow ? Element{across, along} : Element{along, across};
      const bool inside = element.row < tiles_[0].rows && element.col < tiles_[0].cols;
      if (inside && lane % vectors.copies == 0) move_element(element, issued);
      if (inside && is_global_access(opcode))
        sectors.insert(sector_of(program_.tensor(global), element, vectors.bits));
      if (!is_shared_access(opcode)) continue;
      const Buffer& buffer = program_.buffer(shared);
      const std::int64_t pitch = buffer.along() + buffer.pad;
      // A lane's vector is contiguous in shared memory, wherever it starts.
      const std::int64_t start =
          buffer.order == vectors.order ? across * pitch + first : first * pitch + across;
      const std::int64_t bit = (start + along - first) * vectors.bits;
      for (const std::int64_t word :
           {bit / (8 * kBankBytes), (bit + vectors.bits - 1) / (8 * kBankBytes)})
        banks[word % kBanks].insert(word);
    }
  }
  if (is_global_access(opcode)) {
    result_.traffic(kL1Level, program_.role(global))
        .move(instruction_->operands[0].is_tensor(), std::ssize(sectors),
              std::ssize(sectors) * kSectorBytes);
  }
  if (!is_shared_access(opcode)) return;
  std::int64_t words = 0;
  for (const std::set<std::int64_t>& bank : banks) {
    words += std::ssize(bank);
    issued.bank_passes = std::max<std::int64_t>(issued.bank_passes, std::ssize(bank));
  }
  result_.traffic(kSharedLevel, program_.role(shared))
      .move(opcode != kLds, issued.bank_passes, words * kBankBytes);
  result_.counters[kBankConflicts].part += issued.bank_passes - ceil_div(words, kBanks);
}

}  // namespace archsim::rtl
