// The right values, by the plainest means, whatever the launch.
__device__ void plain(const int* in, int* sums) {
  for (int at = threadIdx.x; at < 512; at += blockDim.x) atomicAdd(&sums[blockIdx.x], in[blockIdx.x * 512 + at]);
}

__global__ void given(const int* in, int* sums) { plain(in, sums); }
__global__ void together(const int* in, int* sums) { plain(in, sums); }
__global__ void fewer_threads(const int* in, int* sums) { plain(in, sums); }
__global__ void shuffles(const int* in, int* sums) { plain(in, sums); }
