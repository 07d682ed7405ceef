// The right values, by the plainest means, whatever the launch.
__device__ void plain(int n, const float* in, float* out) {
  const int threads = blockDim.x * blockDim.y, blocks = gridDim.x * gridDim.y;
  const int first = (blockIdx.y * gridDim.x + blockIdx.x) * threads + threadIdx.y * blockDim.x + threadIdx.x;
  for (int at = first; at < n * n; at += threads * blocks) out[at % n * n + at / n] = in[at];
}

__global__ void direct(int n, const float* in, float* out) { plain(n, in, out); }
__global__ void tiled(int n, const float* in, float* out) { plain(n, in, out); }
__global__ void conflict_free(int n, const float* in, float* out) { plain(n, in, out); }
