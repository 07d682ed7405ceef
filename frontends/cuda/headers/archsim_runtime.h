// CUDA's runtime, as host code sees it. archsim_runtime.cc defines it, for `archsim cuda`.
#pragma once

#define CUDART_VERSION 11080
#define __DRIVER_TYPES_H__
#define __CUDA_RUNTIME_H__

enum cudaError { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorInvalidConfiguration = 9, cudaErrorNotReady = 600 };
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1, cudaDevAttrMaxSharedMemoryPerBlock = 8, cudaDevAttrWarpSize = 10, cudaDevAttrClockRate = 13,
  cudaDevAttrMultiProcessorCount = 16, cudaDevAttrIntegrated = 18, cudaDevAttrComputeMode = 20, cudaDevAttrMaxThreadsPerMultiProcessor = 39,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97, cudaDevAttrComputeCapabilityMajor = 75, cudaDevAttrComputeCapabilityMinor
};
enum {
  cudaComputeModeDefault = 0, cudaComputeModeProhibited = 2, cudaStreamDefault = 0, cudaStreamNonBlocking = 1, cudaEventDefault = 0,
  cudaEventBlockingSync = 1, cudaEventDisableTiming = 2, cudaHostAllocDefault = 0, cudaMemAttachGlobal = 1, cudaCpuDeviceId = -1,
  cudaSharedmemCarveoutMaxShared = 100, cudaMemAdviseSetReadMostly = 1, cudaMemAdviseSetPreferredLocation = 3,
  cudaHostRegisterDefault = 0, cudaLimitStackSize = 0, cudaLimitPrintfFifoSize = 1
};
typedef cudaError cudaError_t;
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st { double seconds; }* cudaEvent_t;

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, warpSize, clockRate, l2CacheSize, regsPerBlock, regsPerMultiprocessor;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
  int computeMode, integrated, managedMemory, unifiedAddressing, concurrentKernels, deviceOverlap, canMapHostMemory;
};

extern "C" {
cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags = 0);
cudaError_t cudaMallocHost(void** pointer, size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void* to, int value, size_t bytes);
cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaEventCreate(cudaEvent_t* event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorString(cudaError_t error);
const char* cudaGetErrorName(cudaError_t error);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared_bytes);
// What the compiler makes of <<<>>>.
cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
cudaError_t cudaSetupArgument(const void* argument, size_t bytes, size_t offset);
cudaError_t cudaLaunch(const void* kernel);
}

// Each call is done before it returns, and there is one device, so these have nothing to do.
#define ARCHSIM_NOTHING(name) template <class... Any> inline cudaError_t name(Any...) { return cudaSuccess; }
ARCHSIM_NOTHING(cudaDeviceSynchronize)
ARCHSIM_NOTHING(cudaThreadSynchronize)
ARCHSIM_NOTHING(cudaDeviceReset)
ARCHSIM_NOTHING(cudaSetDevice)
ARCHSIM_NOTHING(cudaStreamCreate)
ARCHSIM_NOTHING(cudaStreamCreateWithFlags)
ARCHSIM_NOTHING(cudaStreamDestroy)
ARCHSIM_NOTHING(cudaStreamSynchronize)
ARCHSIM_NOTHING(cudaStreamWaitEvent)
ARCHSIM_NOTHING(cudaEventSynchronize)
ARCHSIM_NOTHING(cudaEventQuery)
ARCHSIM_NOTHING(cudaFuncSetAttribute)
ARCHSIM_NOTHING(cudaFuncSetCacheConfig)
ARCHSIM_NOTHING(cudaDeviceSetCacheConfig)
ARCHSIM_NOTHING(cudaMemPrefetchAsync)
ARCHSIM_NOTHING(cudaMemAdvise)
ARCHSIM_NOTHING(cudaStreamQuery)
ARCHSIM_NOTHING(cudaDeviceSetLimit)
ARCHSIM_NOTHING(cudaHostRegister)
ARCHSIM_NOTHING(cudaHostUnregister)
ARCHSIM_NOTHING(cudaProfilerStart)
ARCHSIM_NOTHING(cudaProfilerStop)

inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 1, cudaSuccess; }
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }
inline cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return *ms = 1e3 * (end->seconds - start->seconds), cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t = nullptr) {
  return cudaMemcpy(to, from, bytes, kind);
}
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t = nullptr) { return cudaMemset(to, value, bytes); }
template <class T> cudaError_t cudaMalloc(T** pointer, size_t bytes) { return cudaMalloc((void**)pointer, bytes); }
template <class T> cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned = 0) { return cudaMallocManaged((void**)pointer, bytes); }
template <class T> cudaError_t cudaMallocHost(T** pointer, size_t bytes) { return cudaMallocHost((void**)pointer, bytes); }
template <class T> cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }
template <class T> cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) { return cudaGetSymbolAddress(pointer, (const void*)&symbol); }
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
  void* to = nullptr;
  const cudaError_t error = cudaGetSymbolAddress(&to, (const void*)&symbol);
  return error ? error : cudaMemcpy((char*)to + offset, from, bytes, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDefault) {
  void* from = nullptr;
  const cudaError_t error = cudaGetSymbolAddress(&from, (const void*)&symbol);
  return error ? error : cudaMemcpy(to, (char*)from + offset, bytes, kind);
}

inline cudaError_t cudaDriverGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
inline cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }
template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return *pitch = (width + 511) / 512 * 512, cudaMalloc((void**)pointer, *pitch * height);
}
inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind) {
  for (size_t row = 0; row < height; ++row) {
    if (const cudaError_t error = cudaMemcpy((char*)to + row * to_pitch, (const char*)from + row * from_pitch, width, kind)) return error;
  }
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared_bytes);
}
// The largest block with which an SM holds the most threads, and the grid that then fills the chip.
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel kernel, size_t shared_bytes = 0, int limit = 0) {
  int sms = 0, most = 0;
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
  for (int threads = limit > 0 && limit < 1024 ? limit : 1024; threads > 0; threads = (threads - 1) / 32 * 32) {
    int blocks = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
    if (blocks * threads > most) most = blocks * threads, *block = threads, *grid = blocks * sms;
  }
  return cudaSuccess;
}
