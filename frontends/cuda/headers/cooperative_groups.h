// A block, and tiles of it that lie within a warp.
#pragma once

namespace cooperative_groups {

#define ARCHSIM_MEMBER __device__ ARCHSIM_INLINE

struct thread_block {
  ARCHSIM_DEVICE void sync() { __syncthreads(); }
  ARCHSIM_DEVICE unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  ARCHSIM_DEVICE unsigned num_threads() { return size(); }
  ARCHSIM_DEVICE unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  ARCHSIM_DEVICE dim3 thread_index() { return threadIdx; }
  ARCHSIM_DEVICE dim3 group_index() { return blockIdx; }
  ARCHSIM_DEVICE dim3 group_dim() { return blockDim; }
};

template <unsigned kSize, class Parent = void>
struct thread_block_tile {
  static_assert(kSize <= 32, "archsim's tiles lie within a warp");
  ARCHSIM_DEVICE unsigned size() { return kSize; }
  ARCHSIM_DEVICE unsigned num_threads() { return kSize; }
  ARCHSIM_DEVICE unsigned thread_rank() { return thread_block::thread_rank() % kSize; }
  ARCHSIM_DEVICE unsigned meta_group_rank() { return thread_block::thread_rank() / kSize; }
  ARCHSIM_DEVICE unsigned meta_group_size() { return (thread_block::size() + kSize - 1) / kSize; }
  ARCHSIM_DEVICE void sync() { __syncwarp(lanes()); }
  ARCHSIM_DEVICE int any(int vote) { return __any_sync(lanes(), vote); }
  ARCHSIM_DEVICE int all(int vote) { return __all_sync(lanes(), vote); }
  ARCHSIM_DEVICE unsigned ballot(int vote) { return __ballot_sync(lanes(), vote) >> first(); }
  template <class T> ARCHSIM_DEVICE T shfl(T value, int lane) { return __shfl_sync(lanes(), value, lane, kSize); }
  template <class T> ARCHSIM_DEVICE T shfl_up(T value, int by) { return __shfl_up_sync(lanes(), value, by, kSize); }
  template <class T> ARCHSIM_DEVICE T shfl_down(T value, int by) { return __shfl_down_sync(lanes(), value, by, kSize); }
  template <class T> ARCHSIM_DEVICE T shfl_xor(T value, int bits) { return __shfl_xor_sync(lanes(), value, bits, kSize); }

 private:
  ARCHSIM_DEVICE unsigned first() { return meta_group_rank() * kSize % 32; }
  ARCHSIM_DEVICE unsigned lanes() { return ~0u >> (32 - kSize) << first(); }
};

// Either of those, when that is known only as it runs.
struct thread_group {
  ARCHSIM_MEMBER thread_group(thread_block) : count(thread_block::size()) {}
  ARCHSIM_MEMBER explicit thread_group(unsigned threads) : count(threads) {}
  template <unsigned kSize> ARCHSIM_MEMBER thread_group(thread_block_tile<kSize>) : count(kSize) {}
  ARCHSIM_MEMBER void sync() const { count > 32 ? __syncthreads() : __syncwarp(~0u >> (32 - count) << (thread_block::thread_rank() - thread_rank()) % 32); }
  ARCHSIM_MEMBER unsigned size() const { return count; }
  ARCHSIM_MEMBER unsigned thread_rank() const { return thread_block::thread_rank() % count; }
  unsigned count;
};

ARCHSIM_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned kSize> ARCHSIM_DEVICE thread_block_tile<kSize> tiled_partition(const thread_block&) { return {}; }
ARCHSIM_DEVICE thread_group tiled_partition(const thread_group&, unsigned size) { return thread_group(size); }
template <class Group> ARCHSIM_DEVICE void sync(const Group& group) { group.sync(); }

template <class T> struct plus { ARCHSIM_MEMBER T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { ARCHSIM_MEMBER T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { ARCHSIM_MEMBER T operator()(T a, T b) const { return a < b ? b : a; } };

template <unsigned kSize, class T, class Join>
ARCHSIM_DEVICE T reduce(const thread_block_tile<kSize>& tile, T value, Join join) {
  for (int bit = kSize / 2; bit > 0; bit /= 2) value = join(value, tile.shfl_xor(value, bit));
  return value;
}

}  // namespace cooperative_groups
