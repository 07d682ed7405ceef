// CUDA's runtime, for a program that `archsim cuda` runs. It is compiled with the program, and
// passes each call to archsim.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#define __align__(bytes) __attribute__((aligned(bytes)))
#define ARCHSIM_BOTH inline
#include "archsim_link.h"
#include "archsim_vectors.h"
#include "archsim_runtime.h"

namespace {

using archsim::cuda::kLinkDescriptor;
using archsim::cuda::Message;
using archsim::cuda::Request;
using Number = std::uint64_t;

struct Call {
  dim3 grid, block;
  size_t shared_bytes;
  std::string parameters;
};

// Programs register their kernels before any variable here would have been made.
struct State {
  cudaError_t error = cudaSuccess;
  std::map<const void*, std::string> names;
  std::map<Number, size_t> arrays;
  std::map<Number, size_t> managed;
  std::vector<Call> calls;
  Message reply;
  std::string text;
};
State& state() {
  static State& own = *new State;
  return own;
}

template <class Byte, class Move>
void move_all(Move move, Byte* data, size_t bytes) {
  for (ssize_t done = 0; bytes > 0; data += done, bytes -= done) {
    if ((done = move(kLinkDescriptor, data, bytes)) <= 0) _exit(1);
  }
}

// What the reply brings goes to `into`, or else to the state's text. archsim may end the program
// before it replies, so nothing is left in a buffer.
cudaError_t ask(Request request, std::vector<Number> numbers, const void* data = nullptr, size_t bytes = 0, void* into = nullptr) {
  fflush(stdout);
  Message message{{Number(request)}, bytes};
  std::copy(numbers.begin(), numbers.end(), message.numbers.begin() + 1);
  move_all(write, (const char*)&message, sizeof message);
  move_all(write, (const char*)data, bytes);
  Message& reply = state().reply;
  move_all(read, (char*)&reply, sizeof reply);
  state().text.resize(into ? 0 : reply.bytes);
  move_all(read, into ? (char*)into : state().text.data(), reply.bytes);
  return reply.numbers[0] ? state().error = cudaError_t(reply.numbers[0]) : cudaSuccess;
}

bool is_in(const std::map<Number, size_t>& arrays, const void* pointer) {
  auto after = arrays.upper_bound(Number(pointer));
  return after != arrays.begin() && (--after, Number(pointer) - after->first <= after->second);
}

bool is_on_device(const void* pointer) { return is_in(state().arrays, pointer) && !is_in(state().managed, pointer); }

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return (void**)binary; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
int __cudaRegisterFunction(void**, const void* stub, char*, const char* name, ...) { return state().names[stub] = name, 0; }
void __cudaRegisterVar(void**, const void* shadow, char*, const char* name, ...) { state().names[shadow] = name; }

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  if (const cudaError_t error = ask(Request::kAllocate, {bytes})) return error;
  state().arrays[state().reply.numbers[1]] = bytes;
  *pointer = (void*)state().reply.numbers[1];
  return cudaSuccess;
}

// The host has the array at the device's address, and the two are made the same around each launch.
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  if (const cudaError_t error = cudaMalloc(pointer, bytes)) return error;
  if (mmap(*pointer, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != *pointer)
    return state().error = cudaErrorMemoryAllocation;
  state().managed[Number(*pointer)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return (*pointer = malloc(bytes + 1)) ? cudaSuccess : cudaErrorMemoryAllocation; }
cudaError_t cudaFreeHost(void* pointer) { return free(pointer), cudaSuccess; }

cudaError_t cudaFree(void* pointer) {
  if (auto node = state().managed.extract(Number(pointer))) munmap(pointer, node.mapped() + 1);
  state().arrays.erase(Number(pointer));
  return pointer ? ask(Request::kFree, {Number(pointer)}) : cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  const auto may_be = [](const void* pointer, bool on_device) { return is_in(state().managed, pointer) || is_on_device(pointer) == on_device; };
  if (bytes == 0) return cudaSuccess;
  if (kind != cudaMemcpyDefault && !(may_be(to, kind & 1) && may_be(from, kind & 2))) return state().error = cudaErrorInvalidValue;
  if (is_on_device(to) && is_on_device(from)) return ask(Request::kCopy, {Number(to), Number(from), bytes});
  if (is_on_device(to)) return ask(Request::kWrite, {Number(to), 1}, from, bytes);
  if (is_on_device(from)) return ask(Request::kRead, {Number(from), bytes, 1}, nullptr, 0, to);
  return memmove(to, from, bytes), cudaSuccess;
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  if (is_in(state().managed, to)) return memset(to, value, bytes), cudaSuccess;
  return ask(Request::kFill, {Number(to), bytes, Number(value)});
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  const std::string& name = state().names[symbol];
  if (const cudaError_t error = ask(Request::kSymbol, {}, name.data(), name.size())) return error;
  state().arrays[state().reply.numbers[1]] = state().reply.numbers[2];
  *pointer = (void*)state().reply.numbers[1];
  return cudaSuccess;
}

cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t) {
  state().calls.push_back({grid, block, shared_bytes, {}});
  return cudaSuccess;
}

cudaError_t cudaSetupArgument(const void* argument, size_t bytes, size_t offset) {
  std::string& parameters = state().calls.back().parameters;
  parameters.resize(offset);
  parameters.append((const char*)argument, bytes);
  return cudaSuccess;
}

cudaError_t cudaLaunch(const void* kernel) {
  const Call call = state().calls.back();
  state().calls.pop_back();
  for (const auto& [address, bytes] : state().managed) ask(Request::kWrite, {address, 0}, (void*)address, bytes);
  const std::string text = state().names[kernel] + '\0' + call.parameters;
  const cudaError_t error = ask(Request::kLaunch, {call.grid.x, call.grid.y, call.grid.z, call.block.x, call.block.y, call.block.z, call.shared_bytes},
                                text.data(), text.size());
  fwrite(state().text.data(), 1, state().text.size(), stdout);
  for (const auto& [address, bytes] : state().managed) ask(Request::kRead, {address, bytes, 0}, nullptr, 0, (void*)address);
  return error;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared_bytes) {
  const std::string& name = state().names[kernel];
  const cudaError_t error = ask(Request::kOccupancy, {Number(threads), shared_bytes}, name.data(), name.size());
  return *blocks = state().reply.numbers[1], error;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return *event = new CUevent_st{}, cudaSuccess; }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  ask(Request::kClock, {});
  event->seconds = 1e-12 * state().reply.numbers[1];
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* own, int) {
  ask(Request::kDevice, {});
  const auto [error, sms, warps, blocks, registers, shared_bytes, l2_bytes, khz] = state().reply.numbers;
  *own = {"", Number(8) << 30, 65536, 49152, shared_bytes, shared_bytes, 8, 0, int(sms), 32, int(khz), int(l2_bytes), int(registers),
          int(registers), 1024, int(32 * warps), int(blocks), {1024, 1024, 64}, {2147483647, 65535, 65535}, 0, 0, 1, 1};
  state().text.copy(own->name, sizeof own->name - 1);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp own;
  cudaGetDeviceProperties(&own, device);
  const std::map<int, int> values = {
      {cudaDevAttrMaxThreadsPerBlock, own.maxThreadsPerBlock}, {cudaDevAttrMaxSharedMemoryPerBlock, own.sharedMemPerBlock},
      {cudaDevAttrWarpSize, own.warpSize}, {cudaDevAttrClockRate, own.clockRate}, {cudaDevAttrMultiProcessorCount, own.multiProcessorCount},
      {cudaDevAttrComputeMode, own.computeMode}, {cudaDevAttrMaxThreadsPerMultiProcessor, own.maxThreadsPerMultiProcessor},
      {cudaDevAttrIntegrated, own.integrated}, {cudaDevAttrMaxSharedMemoryPerBlockOptin, own.sharedMemPerBlockOptin},
      {cudaDevAttrComputeCapabilityMajor, own.major}, {cudaDevAttrComputeCapabilityMinor, own.minor}};
  return values.count(attribute) ? (*value = values.at(attribute), cudaSuccess) : cudaErrorInvalidValue;
}

cudaError_t cudaPeekAtLastError() { return state().error; }
cudaError_t cudaGetLastError() {
  const cudaError_t error = state().error;
  state().error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
  if (error == cudaErrorInvalidConfiguration) return "cudaErrorInvalidConfiguration";
  if (error == cudaErrorMemoryAllocation) return "cudaErrorMemoryAllocation";
  return error ? "cudaErrorInvalidValue" : "cudaSuccess";
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorInvalidConfiguration) return "invalid configuration argument";
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  return error ? "invalid argument" : "no error";
}
}
