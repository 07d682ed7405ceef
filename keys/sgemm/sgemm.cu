// C = A x B. A is n x depth, B is depth x n, and all three are stored by rows.
// n is a multiple of 128, and depth of 32.

// threadIdx.x picks the column, so that a warp reads neighbours in B and one element of A.
__global__ void coalesced(int n, int depth, const float* a, const float* b, float* c) {
  const int row = blockIdx.y * 32 + threadIdx.y;
  const int col = blockIdx.x * 32 + threadIdx.x;
  float total = 0;
  for (int k = 0; k < depth; ++k) total += a[row * depth + k] * b[k * n + col];
  c[row * n + col] = total;
}

// A block of kThreads makes kSide x kSide results, and each thread kHigh x kWide of them. The three
// later kernels differ only in these numbers. A thread's columns lie apart, so that its warp's lanes
// read neighbours.
template <int kSide, int kStep, int kHigh, int kWide>
__device__ void tiled(int n, int depth, const float* a, const float* b, float* c) {
  constexpr int kAcross = kSide / kWide, kThreads = kSide / kHigh * kAcross;
  __shared__ __align__(16) float a_tile[kSide][kStep], b_tile[kStep][kSide];
  const unsigned t = threadIdx.y * blockDim.x + threadIdx.x, y = t / kAcross * kHigh, x = t % kAcross;
  a += blockIdx.y * kSide * depth;
  b += blockIdx.x * kSide;
  c += blockIdx.y * kSide * n + blockIdx.x * kSide;
  float sums[kHigh][kWide] = {};
  for (int first = 0; first < depth; first += kStep) {
    for (int part = 0; part < kSide * kStep; part += kThreads) {
      const unsigned at = part + t;
      a_tile[at / kStep][at % kStep] = a[at / kStep * depth + first + at % kStep];
      b_tile[at / kSide][at % kSide] = b[(first + at / kSide) * n + at % kSide];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kStep; ++k) {
      for (int i = 0; i < kHigh; ++i) {
        for (int j = 0; j < kWide; ++j) sums[i][j] += a_tile[y + i][k] * b_tile[k][x + j * kAcross];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kHigh; ++i) {
    for (int j = 0; j < kWide; ++j) c[(y + i) * n + x + j * kAcross] = sums[i][j];
  }
}

__global__ void shared_tiles(int n, int depth, const float* a, const float* b, float* c) {
  tiled<32, 32, 1, 1>(n, depth, a, b, c);
}

__global__ void thread_columns(int n, int depth, const float* a, const float* b, float* c) {
  tiled<64, 8, 8, 1>(n, depth, a, b, c);
}

__global__ void thread_tiles(int n, int depth, const float* a, const float* b, float* c) {
  tiled<128, 8, 8, 8>(n, depth, a, b, c);
}
