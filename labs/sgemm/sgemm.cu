// C = A x B. A is n x depth, B is depth x n, and all three are stored by rows.
// n is a multiple of 128, and depth of 32.

// 1. A block of 32 x 32 threads makes 32 x 32 results. This is right, but slow: mend it.
__global__ void coalesced(int n, int depth, const float* a, const float* b, float* c) {
  const int row = blockIdx.y * 32 + threadIdx.x;
  const int col = blockIdx.x * 32 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * n + col];
  c[row * n + col] = sum;
}

// 2. The same blocks, with tiles of 32 x 32 in shared memory.
__global__ void shared_tiles(int n, int depth, const float* a, const float* b, float* c) {
}

// 3. A block of 512 threads makes 64 x 64 results: a column of 8 for each thread.
__global__ void thread_columns(int n, int depth, const float* a, const float* b, float* c) {
}

// 4. A block of 256 threads makes 128 x 128 results: 8 x 8 for each thread.
__global__ void thread_tiles(int n, int depth, const float* a, const float* b, float* c) {
}
