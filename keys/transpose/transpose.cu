// out[col * n + row] = in[row * n + col], for an n x n matrix. n is a multiple of 32.
// A block of 32 x 8 threads moves a tile of 32 x 32, so each thread moves four elements.

// A warp's 32 stores go to 32 rows, and so to 32 sectors.
__global__ void direct(int n, const float* __restrict__ in, float* __restrict__ out) {
  const int col = blockIdx.x * 32 + threadIdx.x;
  const int top = blockIdx.y * 32 + threadIdx.y;
  for (int step = 0; step < 32; step += 8) out[col * n + top + step] = in[(top + step) * n + col];
}

// With rows of 32 floats, a column of the tile is all in one bank. With 33, it is in all 32.
template <int kRowLength>
__device__ void through_tile(int n, const float* __restrict__ in, float* __restrict__ out) {
  __shared__ float tile[32][kRowLength];
  in += blockIdx.y * 32 * n + blockIdx.x * 32;
  out += blockIdx.x * 32 * n + blockIdx.y * 32;
  for (int step = 0; step < 32; step += 8) {
    tile[threadIdx.y + step][threadIdx.x] = in[(threadIdx.y + step) * n + threadIdx.x];
  }
  __syncthreads();
  for (int step = 0; step < 32; step += 8) {
    out[(threadIdx.y + step) * n + threadIdx.x] = tile[threadIdx.x][threadIdx.y + step];
  }
}

__global__ void tiled(int n, const float* __restrict__ in, float* __restrict__ out) {
  through_tile<32>(n, in, out);
}

__global__ void conflict_free(int n, const float* __restrict__ in, float* __restrict__ out) {
  through_tile<33>(n, in, out);
}
