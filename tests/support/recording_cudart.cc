// Stands in for libcudart, and hands every call to tests/support/recorder.py. It declares the
// functions itself, so that it builds with no toolkit.
#include <array>
#include <cstddef>
#include <cstdint>

namespace {

struct Dim3 {
  unsigned x, y, z;
};

struct Configuration {
  Dim3 grid;
  Dim3 block;
  size_t shared_bytes;
  void* stream;
};

int (*handler)(const char* name, const uint64_t* arguments, int count);
thread_local Configuration pushed;

int RecordLaunch(const void* kernel, const Configuration& configuration, void** arguments) {
  const std::array<uint64_t, 3> words = {reinterpret_cast<uint64_t>(kernel),
                                         reinterpret_cast<uint64_t>(&configuration),
                                         reinterpret_cast<uint64_t>(arguments)};
  return handler("launch", words.data(), words.size());
}

}  // namespace

// Integers and pointers travel in the same registers, so one signature serves for most functions.
#define RECORDED(name, count)                                                        \
  int name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f) { \
    const std::array<uint64_t, 6> words = {a, b, c, d, e, f};                        \
    return handler(#name, words.data(), count);                                      \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void SetRecorder(decltype(handler) recorder) { handler = recorder; }

void* __cudaRegisterFatBinary(void* wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd(void* /*handle*/) {}
void __cudaUnregisterFatBinary(void* /*handle*/) {}
char __cudaInitModule(void* /*handle*/) { return 1; }
RECORDED(__cudaRegisterFunction, 4)
RECORDED(__cudaRegisterVar, 6)
RECORDED(__cudaRegisterManagedVar, 6)

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes, void* stream) {
  pushed = {grid, block, shared_bytes, stream};
  return 0;
}

int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared_bytes, void** stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared_bytes = pushed.shared_bytes;
  *stream = pushed.stream;
  return 0;
}

int __cudaGetKernel(const void** handle, const void* kernel) {
  *handle = kernel;
  return 0;
}

#define LAUNCH(name)                                                                   \
  int name(const void* kernel, Dim3 grid, Dim3 block, void** arguments, size_t shared, \
           void* stream) {                                                             \
    return RecordLaunch(kernel, {grid, block, shared, stream}, arguments);             \
  }
LAUNCH(cudaLaunchKernel)
LAUNCH(cudaLaunchCooperativeKernel)
LAUNCH(__cudaLaunchKernel)

int cudaLaunchKernelExC(const Configuration* configuration, const void* kernel, void** arguments) {
  return RecordLaunch(kernel, *configuration, arguments);
}

const char* cudaGetErrorName(int /*status*/) { return "cudaErrorRecorded"; }
const char* cudaGetErrorString(int /*status*/) { return "the recorder's error"; }

RECORDED(cudaDeviceGetAttribute, 3)
RECORDED(cudaDeviceSynchronize, 0)
RECORDED(cudaEventCreateWithFlags, 2)
RECORDED(cudaEventDestroy, 1)
RECORDED(cudaEventRecord, 2)
RECORDED(cudaFree, 1)
RECORDED(cudaFuncGetAttributes, 2)
RECORDED(cudaFuncSetAttribute, 3)
RECORDED(cudaGetDevice, 1)
RECORDED(cudaGetDeviceCount, 1)
RECORDED(cudaGetLastError, 0)
RECORDED(cudaMalloc, 2)
RECORDED(cudaMemcpy, 4)
RECORDED(cudaMemcpyAsync, 5)
RECORDED(cudaMemcpyFromSymbol, 5)
RECORDED(cudaMemcpyFromSymbolAsync, 6)
RECORDED(cudaMemcpyToSymbol, 5)
RECORDED(cudaMemcpyToSymbolAsync, 6)
RECORDED(cudaMemset, 3)
RECORDED(cudaMemsetAsync, 4)
RECORDED(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5)
RECORDED(cudaPeekAtLastError, 0)
RECORDED(cudaPointerGetAttributes, 2)
RECORDED(cudaSetDevice, 1)
RECORDED(cudaStreamIsCapturing, 2)
RECORDED(cudaStreamSynchronize, 1)
RECORDED(cudaStreamWaitEvent, 3)

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
