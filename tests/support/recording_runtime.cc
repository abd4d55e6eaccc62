// Stands in for libcudart and for libamdhip64, and hands every call to tests/support/recorder.py.
// It declares the functions itself, so that it builds with no toolkit.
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

// An extended configuration goes on with attributes.
enum class Style : uint8_t { kPlain, kCooperative, kExtended };

int RecordLaunch(const char* name, const void* kernel, const Configuration& configuration,
                 void** arguments, Style style) {
  const std::array<uint64_t, 4> words = {
      reinterpret_cast<uint64_t>(kernel), reinterpret_cast<uint64_t>(&configuration),
      reinterpret_cast<uint64_t>(arguments), static_cast<uint64_t>(style)};
  return handler(name, words.data(), words.size());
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
void* __hipRegisterFatBinary(void* wrapper) { return wrapper; }
void __cudaRegisterFatBinaryEnd(void* /*handle*/) {}
void __cudaUnregisterFatBinary(void* /*handle*/) {}
void __hipUnregisterFatBinary(void* /*handle*/) {}
char __cudaInitModule(void* /*handle*/) { return 1; }

int __cudaGetKernel(const void** handle, const void* kernel) {
  *handle = kernel;
  return 0;
}

#define LAUNCH_AS(record, name, style)                                                           \
  int name(const void* kernel, Dim3 grid, Dim3 block, void** arguments, size_t shared,           \
           void* stream) {                                                                       \
    return RecordLaunch(record, kernel, {grid, block, shared, stream}, arguments, Style::style); \
  }
#define LAUNCH(name) LAUNCH_AS("launch", name, kPlain)
LAUNCH(__cudaLaunchKernel)

#define RUNTIME(prefix)                                                                          \
  RECORDED(__##prefix##RegisterFunction, 4)                                                      \
  RECORDED(__##prefix##RegisterVar, 6)                                                           \
  RECORDED(__##prefix##RegisterManagedVar, 6)                                                    \
  LAUNCH(prefix##LaunchKernel)                                                                   \
  LAUNCH_AS("launch", prefix##LaunchCooperativeKernel, kCooperative)                             \
  int __##prefix##PushCallConfiguration(Dim3 grid, Dim3 block, size_t shared, void* stream) {    \
    pushed = {grid, block, shared, stream};                                                      \
    return handler("PushCallConfiguration", nullptr, 0);                                         \
  }                                                                                              \
  int __##prefix##PopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared, void** stream) { \
    *grid = pushed.grid;                                                                         \
    *block = pushed.block;                                                                       \
    *shared = pushed.shared_bytes;                                                               \
    *stream = pushed.stream;                                                                     \
    return 0;                                                                                    \
  }                                                                                              \
  const char* prefix##GetErrorName(int /*status*/) { return "errorRecorded"; }                   \
  const char* prefix##GetErrorString(int /*status*/) { return "the recorder's error"; }
RUNTIME(cuda)
RUNTIME(hip)

int cudaLaunchKernelExC(const Configuration* configuration, const void* kernel, void** arguments) {
  return RecordLaunch("launch", kernel, *configuration, arguments, Style::kExtended);
}

// For these, stream 0 is the calling thread's own stream.
LAUNCH_AS("launch_ptsz", __cudaLaunchKernel_ptsz, kPlain)
LAUNCH_AS("launch_ptsz", cudaLaunchKernel_ptsz, kPlain)
LAUNCH_AS("launch_ptsz", cudaLaunchCooperativeKernel_ptsz, kCooperative)
int cudaLaunchKernelExC_ptsz(const Configuration* configuration, const void* kernel,
                             void** arguments) {
  return RecordLaunch("launch_ptsz", kernel, *configuration, arguments, Style::kExtended);
}
RECORDED(cudaEventRecord_ptsz, 2)
RECORDED(cudaMemcpy_ptds, 4)
RECORDED(cudaMemcpyAsync_ptsz, 5)
RECORDED(cudaMemcpyToSymbol_ptds, 5)
RECORDED(cudaMemcpyToSymbolAsync_ptsz, 6)
RECORDED(cudaMemset_ptds, 3)
RECORDED(cudaMemsetAsync_ptsz, 4)
RECORDED(cudaStreamSynchronize_ptsz, 1)
RECORDED(cudaStreamWaitEvent_ptsz, 3)

RECORDED(cudaGraphAddKernelNode, 0)
RECORDED(cudaGraphNodeSetParams, 0)
RECORDED(cudaMemcpy2DArrayToArray, 0)
RECORDED(cudaMemcpy3DPeer, 0)
RECORDED(hipExtLaunchMultiKernelMultiDevice, 0)
RECORDED(hipLaunchCooperativeKernelMultiDevice, 0)
RECORDED(hipGetDeviceProperties, 2)
RECORDED(hipMemcpyDtoH, 3)
RECORDED(hipMemcpyDtoHAsync, 4)

#define BOTH(name, count) RECORDED(cuda##name, count) RECORDED(hip##name, count)
BOTH(DeviceGetAttribute, 3)
BOTH(DeviceSynchronize, 0)
BOTH(EventCreateWithFlags, 2)
BOTH(EventDestroy, 1)
BOTH(EventElapsedTime, 3)
BOTH(EventRecord, 2)
BOTH(Free, 1)
BOTH(FuncGetAttributes, 2)
BOTH(FuncSetAttribute, 3)
BOTH(GetDevice, 1)
BOTH(GetDeviceCount, 1)
BOTH(GetLastError, 0)
BOTH(Malloc, 2)
BOTH(Memcpy, 4)
BOTH(MemcpyAsync, 5)
BOTH(MemcpyFromSymbol, 5)
BOTH(MemcpyFromSymbolAsync, 6)
BOTH(MemcpyPeer, 0)
BOTH(MemcpyToSymbol, 5)
BOTH(MemcpyToSymbolAsync, 6)
BOTH(Memset, 3)
BOTH(MemsetAsync, 4)
BOTH(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5)
BOTH(PeekAtLastError, 0)
BOTH(PointerGetAttributes, 2)
BOTH(SetDevice, 1)
BOTH(StreamIsCapturing, 2)
BOTH(StreamSynchronize, 1)
BOTH(StreamWaitEvent, 3)

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
