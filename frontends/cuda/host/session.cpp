#include "frontends/cuda/host/session.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

#include "core/models/gpu/model.hpp"

namespace archsim::cuda {
namespace {

// CUDA's own numbers.
enum Error : std::uint64_t { kSuccess, kInvalidValue, kOutOfMemory };

// One end of the link to the program.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor_); }

  // Each is false once the program has gone.
  bool receive(void* data, std::size_t bytes) const {
    return move_all(static_cast<char*>(data), bytes,
                    [&](char* at, std::size_t left) { return read(descriptor_, at, left); });
  }
  bool transmit(const void* data, std::size_t bytes) const {
    return move_all(static_cast<const char*>(data), bytes, [&](const char* at, std::size_t left) {
      return send(descriptor_, at, left, MSG_NOSIGNAL);
    });
  }

 private:
  template <class Byte, class Move>
  static bool move_all(Byte* data, std::size_t bytes, Move move) {
    for (ssize_t done = 0; bytes > 0; data += done, bytes -= done) {
      done = move(data, bytes);
      if (done <= 0) return false;
    }
    return true;
  }

  int descriptor_;
};

}  // namespace

Session::Session(const Machine& machine, const CudaSource& source, bool films)
    : machine_(machine),
      options_{.known = &known_, .films = films},
      runner_(machine, memory_, options_),
      module_({source.text.name + " as PTX", compiler_.ptx_of(source)},
              [this](const simt::ArraySpec& variable) { return memory_.add(variable); }),
      sources_(sources_of(source.text)),
      program_(compiler_.program_of(source)),
      trace_{source.text.name, {}} {}

int Session::run(const Names& arguments) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail("cannot open a link to the program");
  const Socket link(ends[0]);
  Names command = {program_};
  command.insert(command.end(), arguments.begin(), arguments.end());
  Process process(command, {.descriptors = {{kLinkDescriptor, ends[1]}}});
  close(ends[1]);
  for (Message asked{}; link.receive(&asked, sizeof asked);) {
    std::string bytes(std::min<std::uint64_t>(asked.bytes, simt::DeviceMemory::kMaxArrayBytes), 0);
    if (!link.receive(bytes.data(), bytes.size())) break;
    const Reply reply = at_place({trace_.file}, [&] {
      return answer(static_cast<Request>(asked.numbers[0]), std::span(asked.numbers).subspan(1),
                    bytes);
    });
    const Message head{reply.numbers, reply.bytes.size()};
    if (!link.transmit(&head, sizeof head) ||
        !link.transmit(reply.bytes.data(), reply.bytes.size()))
      break;
  }
  return process.wait();
}

std::optional<Simulation> Session::simulation() {
  if (trace_.ops.empty()) return {};
  return simulate(machine_, trace_, options_);
}

Session::Reply Session::answer(Request request, Numbers numbers, const std::string& bytes) {
  switch (request) {
    case Request::kAllocate:
      try {
        const auto count = static_cast<std::int64_t>(
            std::min<std::uint64_t>(numbers[0], simt::DeviceMemory::kMaxBytes));
        return {{kSuccess, memory_.add({.name = fmt::format("allocation {}", ++allocations_),
                                        .count = count})}};
      } catch (const InputError&) {
        return {{kOutOfMemory}};
      }
    case Request::kFree:
      return {{memory_.remove(numbers[0]) ? kSuccess : kInvalidValue}};
    case Request::kSymbol: {
      const auto found = module_.variable(bytes);
      return found ? Reply{{kSuccess, found->first, static_cast<std::uint64_t>(found->second)}}
                   : Reply{{kInvalidValue}};
    }
    case Request::kLaunch:
      return launch(numbers, bytes);
    case Request::kOccupancy:
      return occupancy(numbers, bytes);
    case Request::kClock:
      return {{kSuccess, static_cast<std::uint64_t>(seconds_ * 1e12)}};
    case Request::kDevice:
      return describe_device();
    default:
      return copy(request, numbers, bytes);
  }
}

// A copy or a fill within the device takes the time of its bytes in DRAM.
Session::Reply Session::copy(Request request, Numbers numbers, const std::string& bytes) {
  const std::uint64_t count =
      request == Request::kWrite ? bytes.size() : numbers[request == Request::kCopy ? 2 : 1];
  char* place = memory_.find(numbers[0], count);
  const char* from = request == Request::kCopy ? memory_.find(numbers[1], count) : bytes.data();
  if (place == nullptr || from == nullptr) return {{kInvalidValue}};
  if (request == Request::kRead) {
    if (numbers[2] != 0) add_transfer(Direction::kToHost, count);
    return {{}, std::string(place, count)};
  }
  request == Request::kFill ? std::memset(place, static_cast<int>(numbers[2]), count)
                            : std::memmove(place, from, count);
  if (request != Request::kWrite) {
    const Chip& chip = machine_.model->chip();
    const double moved = static_cast<double>(count) * (request == Request::kCopy ? 2 : 1);
    seconds_ +=
        (real(chip.launch_cycles()) + moved / machine_.model->reachable_dram_bytes_per_cycle()) /
        (chip.clock_mhz * 1e6);
  } else if (numbers[1] != 0) {
    add_transfer(Direction::kToDevice, count);
  }
  return {};
}

void Session::add_transfer(Direction direction, std::uint64_t bytes) {
  Transfer transfer{TransferKind::kCopy};
  transfer.bytes = static_cast<std::int64_t>(bytes);
  transfer.direction = direction;
  const Trace alone{trace_.file, {{.name = "cudaMemcpy", .work = transfer}}};
  const Simulation timed = simulate(machine_, alone, {});
  seconds_ += timed.seconds(timed.total);
  trace_.ops.push_back(alone.ops.front());
}

Session::Reply Session::launch(Numbers numbers, const std::string& bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  const auto size = [&](int at) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(numbers[at], std::uint64_t{1} << 32));
  };
  TraceOp op{.name = {},
             .work = simt::as_work({module_.kernel(bytes.substr(0, end)),
                                    {{size(0), size(1), size(2)}},
                                    {{size(3), size(4), size(5)}},
                                    size(6),
                                    0,
                                    bytes.substr(std::min(end + 1, bytes.size())),
                                    sources_})};
  const simt::Launch& own = *op.launch();
  op.name = own.code->name;
  // CUDA would only set an error, which few programs look at.
  try {
    own.check();
    std::ignore = gpu::Residence(gpu::config_of(*machine_.model), own);
  } catch (const InputError& error) {
    throw simt::KernelFault(fmt::format("{} cannot be launched: {}", quote(op.name), error.what()));
  }
  const std::shared_ptr<const Outcome> outcome = known_.of(op, {}, options_) =
      runner_.run(own, true);
  seconds_ += outcome->result.cycles().real() / (machine_.model->chip().clock_mhz * 1e6);
  trace_.ops.push_back(std::move(op));
  return {{}, outcome->profile->printed};
}

Session::Reply Session::occupancy(Numbers numbers, const std::string& kernel) {
  simt::Launch launch{.code = module_.kernel(kernel), .grid = {}, .block = {}};
  launch.block.sizes[0] =
      static_cast<std::int64_t>(std::clamp<std::uint64_t>(numbers[0], 1, 1 << 20));
  launch.dynamic_shared_bytes =
      static_cast<std::int64_t>(std::min<std::uint64_t>(numbers[1], 1 << 30));
  try {
    launch.check();
    const gpu::Residence residence(gpu::config_of(*machine_.model), launch);
    return {{kSuccess, static_cast<std::uint64_t>(residence.blocks_per_sm)}};
  } catch (const InputError&) {
    return {{kSuccess, 0}};
  }
}

Session::Reply Session::describe_device() const {
  const gpu::Config& config = gpu::config_of(*machine_.model);
  Reply reply{{}, machine_.name};
  std::ranges::copy(
      std::array<std::int64_t, 7>{config.sms(), config.max_warps, config.max_blocks,
                                  config.registers, config.shared_kib * kKib, config.l2_kib * kKib,
                                  std::llround(config.chip.clock_mhz * 1e3)},
      reply.numbers.begin() + 1);
  return reply;
}

}  // namespace archsim::cuda
