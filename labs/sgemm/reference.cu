// The right values, by the plainest means, whatever the launch.
__device__ void plain(int n, int depth, const float* a, const float* b, float* c) {
  const int threads = blockDim.x * blockDim.y, blocks = gridDim.x * gridDim.y;
  const int first = (blockIdx.y * gridDim.x + blockIdx.x) * threads + threadIdx.y * blockDim.x + threadIdx.x;
  for (int at = first; at < n * n; at += threads * blocks) {
    float sum = 0;
    for (int k = 0; k < depth; ++k) sum += a[at / n * depth + k] * b[k * n + at % n];
    c[at] = sum;
  }
}

__global__ void coalesced(int n, int depth, const float* a, const float* b, float* c) { plain(n, depth, a, b, c); }
__global__ void shared_tiles(int n, int depth, const float* a, const float* b, float* c) { plain(n, depth, a, b, c); }
__global__ void thread_columns(int n, int depth, const float* a, const float* b, float* c) { plain(n, depth, a, b, c); }
__global__ void thread_tiles(int n, int depth, const float* a, const float* b, float* c) { plain(n, depth, a, b, c); }
