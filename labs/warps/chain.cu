// Each thread does 1,000 multiply-adds on each of its values, and each needs the one before.
template <int kChains>
__device__ void run(float half, const float* start) {
  float x[kChains];
  for (int chain = 0; chain < kChains; ++chain) x[chain] = start[chain * 32 + threadIdx.x];
#pragma unroll
  for (int step = 0; step < 1000; ++step) {
    for (int chain = 0; chain < kChains; ++chain) x[chain] = x[chain] * half + 1;
  }
  // Halving and adding 1 ends at 2, from any start.
  for (int chain = 0; chain < kChains; ++chain) assert(x[chain] == 2);
}

__global__ void one_chain(float half, const float* start) { run<1>(half, start); }
__global__ void two_chains(float half, const float* start) { run<2>(half, start); }
