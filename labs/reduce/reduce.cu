// Block b puts the sum of in[512 * b] to in[512 * b + 511] in sums[b].

// 512 threads. Every other one adds, then every fourth, and so on.
__global__ void given(const int* in, int* sums) {
  __shared__ int partial[512];
  const unsigned me = threadIdx.x;
  partial[me] = in[blockIdx.x * 512 + me];
  for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
    __syncthreads();
    if (me % (2 * gap) == 0) partial[me] += partial[me + gap];
  }
  if (me == 0) sums[blockIdx.x] = partial[0];
}

// 1. 512 threads. Let the threads that add be neighbours, and so their addresses.
__global__ void together(const int* in, int* sums) {
}

// 2. 128 threads, so each has four elements to load.
__global__ void fewer_threads(const int* in, int* sums) {
}

// 3. 128 threads. Add within a warp by __shfl_down_sync, and use one barrier.
__global__ void shuffles(const int* in, int* sums) {
}
