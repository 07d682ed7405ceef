// out[col * n + row] = in[row * n + col], for an n x n matrix. n is a multiple of 32.
// A block of 32 x 8 threads moves a tile of 32 x 32, so each thread moves four elements.

// 1. This copies the matrix. Make it transpose, straight from `in` to `out`.
__global__ void direct(int n, const float* __restrict__ in, float* __restrict__ out) {
  const int col = blockIdx.x * 32 + threadIdx.x;
  const int top = blockIdx.y * 32 + threadIdx.y;
  for (int step = 0; step < 32; step += 8) out[(top + step) * n + col] = in[(top + step) * n + col];
}

// 2. Turn the tile in shared memory, so that both the loads and the stores go along rows.
__global__ void tiled(int n, const float* __restrict__ in, float* __restrict__ out) {
}

// 3. The same, with no bank conflicts.
__global__ void conflict_free(int n, const float* __restrict__ in, float* __restrict__ out) {
}
