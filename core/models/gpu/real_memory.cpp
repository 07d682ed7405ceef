#include "core/models/gpu/real_memory.hpp"

#include "core/models/gpu/instructions.hpp"
#include "core/models/gpu/occupancy.hpp"
#include "core/models/gpu/traffic.hpp"

namespace archsim::gpu {
namespace {

// L1 has what the resident blocks' shared memory leaves.
std::int64_t l1_sectors(const Kernel& kernel) {
  const std::int64_t taken =
      needs_of(kernel.program().buffers, kernel.warps()).shared_bytes * kernel.blocks_per_sm();
  return (kernel.config().l1_kib * kKib - taken) / kSectorBytes;
}

}  // namespace

SharedMemorySide::SharedMemorySide(const Kernel& kernel, DramLog& log, Result& result)
    : dram({kernel.program(), result, kDramLevel, kSectorBytes},
           kernel.config().chip.dram_bytes_per_cycle() * kernel.config().memory_share(),
           kernel.config().chip.dram_latency(), log),
      l2({kernel.program(), result, kL2Level, kSectorBytes},
         std::llround(real(kernel.config().l2_kib * kKib) * kernel.config().memory_share()),
         kernel.config().l2_ways, dram),
      crossbar(l2, kSectorBytes,
               kernel.config().l2_bytes_per_cycle * kernel.config().memory_share(),
               kernel.config().l2_latency, kernel.config().l2_store_cost) {
  if (kernel.config().chip.warm) l2.preload(kernel.config().l2_warm_fraction);
  l2.load_kept();
  for (const Access& access : accesses_of(kernel.program())) {
    const Decoded& decoded = kernel.decoded(access.position);
    dram.set_cost(access.operand->id, decoded.dram_cost);
    if (!access.is_write) crossbar.set_read_cost(access.operand->id, decoded.l2_cost);
  }
}

RealMemory::RealMemory(const Kernel& kernel, SharedMemorySide& shared, Result& result)
    : kernel_(kernel),
      config_(kernel.config()),
      shared_(shared),
      result_(result),
      l1_(l1_sectors(kernel), config_.l1_ways),
      port_(shared.crossbar, kSectorBytes, config_.l2_port_bytes_per_cycle, config_.l2_latency) {
  for (const Access& access : accesses_of(kernel.program())) {
    port_.set_read_cost(access.operand->id, kernel.decoded(access.position).port_cost);
  }
}

Time RealMemory::access(MemoryPath::State& state, Time now, const Cursor& warp,
                        std::span<const Request> requests) {
  const Instruction& instruction = warp.instruction();
  sectors_.clear();
  for (const Request& request : requests) {
    const std::int64_t before = std::ssize(sectors_);
    add_sectors(kernel_.program(), instruction, warp.scope(), request.number, sectors_);
    result_.counters[kTransactionsPerRequest].part += std::ssize(sectors_) - before;
    result_.counters[kTransactionsPerRequest].whole += std::ssize(sectors_) > before ? 1 : 0;
  }
  const auto is_held = [&](std::int64_t sector) { return l1_.find(sector) != nullptr; };
  const bool hits = instruction.opcode == kLdg && requests.front().l1_passes > 1 &&
                    std::ranges::all_of(sectors_, is_held);
  const Time passes =
      MemoryPath::passes(instruction.opcode, requests.front(), std::ssize(sectors_), hits);
  if (passes == 0) return now + 1;
  const bool ideal = config_.chip.ideal;
  const Time leaves = ideal ? now : MemoryPath::pass_unit(state, now, passes);
  const bool is_write = instruction.operands[0].is_tensor();
  const int tensor = instruction.operands[is_write ? 0 : 1].id;
  Time done = leaves + (sectors_.empty() ? config_.shared_latency : 0);
  for (const std::int64_t sector : sectors_) {
    done = std::max(done, access_sector(state, instruction,
                                        {sector, tensor, is_write, leaves,
                                         kernel_.decoded(warp.position()).streams}));
  }
  return ideal ? now + 1 : done;
}

// L1 is written through, and asynchronous copies bypass it.
Time RealMemory::access_sector(MemoryPath::State& state, const Instruction& instruction,
                               const LineRequest& request) {
  Traffic& traffic = result_.traffic(kL1Level, kernel_.program().tensors[request.tensor].role);
  traffic.move(request.is_write, 1, kSectorBytes);
  const Cache::Line* held = instruction.opcode == kLdg ? l1_.find(request.line) : nullptr;
  (held != nullptr ? traffic.hits : traffic.misses) += 1;
  if (held != nullptr) return std::max(request.time + config_.l1_latency, held->ready);

  const Reply reply = instruction.opcode == kRed ? add_in_l2(request) : port_.access(request);
  if (instruction.opcode == kLdg && !request.streams)
    l1_.insert({.number = request.line, .ready = reply.arrives});
  if (!config_.chip.ideal) {
    waiting_.push(reply.sent);
    if (std::ssize(waiting_) >
        MemoryPath::queue_bytes(config_, instruction.opcode) / kSectorBytes) {
      state.global_open = std::max(state.global_open, waiting_.top());
      waiting_.pop();
    }
  }
  return request.is_write ? reply.sent : reply.arrives;
}

// Only the addend crosses the port. The sum is read in L2, which need not fetch a known zero.
Reply RealMemory::add_in_l2(const LineRequest& request) {
  const bool is_zero = kernel_.program().tensors[request.tensor].zeroed &&
                       shared_.added_to.insert(request.line).second;
  const LineRequest read{request.line, request.tensor, false, request.time};
  const Time fetched = is_zero ? 0 : shared_.crossbar.access(read).sent;
  Reply reply = port_.access(request);
  if (is_zero) shared_.crossbar.access(read);
  reply.sent = std::max(reply.sent, fetched);
  return reply;
}

}  // namespace archsim::gpu
