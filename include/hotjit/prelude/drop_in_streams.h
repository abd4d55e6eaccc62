// C, compiled into each GPU module of a drop-in. Its functions are called by torch or TVM FFI and
// not by hotjit, so its thunks find the caller's stream by themselves.
#ifndef HOTJIT_PRELUDE_DROP_IN_STREAMS_H_
#define HOTJIT_PRELUDE_DROP_IN_STREAMS_H_

#if HOTJIT_IS_HIP
#define RUNTIME(name) hip##name
enum { kDeviceType = 10 };
#else
#define RUNTIME(name) cuda##name
enum { kDeviceType = 2 };
#endif
enum { kDeviceTypeCuda = 2, kDeviceToDevice = 3, kEventDisableTiming = 2 };

// Declared by hand, because the vendor's header takes longer to read than the rest of a build.
int RUNTIME(GetDevice)(int* device);
int RUNTIME(GetDeviceCount)(int* count);
int RUNTIME(SetDevice)(int device);
int RUNTIME(PointerGetAttributes)(void* attributes, const void* address);
int RUNTIME(StreamIsCapturing)(void* stream, int* status);
int RUNTIME(StreamSynchronize)(void* stream);
int RUNTIME(StreamWaitEvent)(void* stream, void* event, unsigned flags);
int RUNTIME(EventCreateWithFlags)(void** event, unsigned flags);
int RUNTIME(EventRecord)(void* event, void* stream);
int RUNTIME(EventDestroy)(void* event);
void* TVMFFIEnvGetStream(int device_type, int device);
void* TVMFFIEnvGetCurrentStream(int device_type, int device);
int aoti_torch_get_current_cuda_stream(int device, void** stream);
int dprintf(int file, const char* format, ...);

static void* InTable(int device_type, int device) {
  return HOTJIT_IS_TORCH ? TVMFFIEnvGetCurrentStream(device_type, device)
                         : TVMFFIEnvGetStream(device_type, device);
}

// Weak, so that a program can link the objects of several modules.
#define HOOK __attribute__((weak))

static void* CallerStreamOn(int device) {
  void* stream = InTable(kDeviceType, device);
  if (stream == 0 && HOTJIT_IS_HIP) stream = InTable(kDeviceTypeCuda, device);
  if (stream == 0 && HOTJIT_IS_TORCH) aoti_torch_get_current_cuda_stream(device, &stream);
  return stream;
}

HOOK void* HotjitCallerStream(void) {
  int device = 0;
  return RUNTIME(GetDevice)(&device) == 0 ? CallerStreamOn(device) : 0;
}

static int IsCapturing(void* stream) {
  int status = 0;
  return RUNTIME(StreamIsCapturing)(stream, &status) == 0 && status != 0;
}

// A blocking copy or memset was queued on `stream`. These wait where the original would have.
HOOK int HotjitFinishCopy(void* unused, void* stream, int kind) {
  return kind == kDeviceToDevice ? 0 : RUNTIME(StreamSynchronize)(stream);
}

HOOK int HotjitFinishMemset(void* unused, void* stream, const void* target) {
  // The memory type comes first. In ROCm 5, which numbers them otherwise, this always waits.
  union {
    int type;
    long space[32];
  } attributes = {0};
  const int is_on_device = target != 0 && RUNTIME(PointerGetAttributes)(&attributes, target) == 0 &&
                           attributes.type == 2;
  return is_on_device || IsCapturing(stream) ? 0 : RUNTIME(StreamSynchronize)(stream);
}

// Surrounds a call that may queue work on the default stream.
HOOK void HotjitFence(int is_entry, int can_learn_stream) {
  static int has_warned;
  void* stream = HotjitCallerStream();
  if (stream == 0) return;
  if (IsCapturing(stream)) {
    if (can_learn_stream || __atomic_exchange_n(&has_warned, 1, __ATOMIC_RELAXED)) return;
    dprintf(2,
            "hotjit: warning: a module calls GPU libraries during a graph capture, and never "
            "asks for the caller's stream. Their work is not captured.\n");
    return;
  }
  void* event = 0;
  if (RUNTIME(EventCreateWithFlags)(&event, kEventDisableTiming) != 0) return;
  RUNTIME(EventRecord)(event, is_entry ? stream : 0);
  RUNTIME(StreamWaitEvent)(is_entry ? 0 : stream, event, 0);
  RUNTIME(EventDestroy)(event);
}

// The same, for a call that orders itself with the default streams of other devices too.
HOOK void HotjitFenceEveryDevice(int is_entry, int can_learn_stream) {
  int count = 0;
  int current = 0;
  if (RUNTIME(GetDeviceCount)(&count) != 0 || RUNTIME(GetDevice)(&current) != 0) return;
  for (int device = 0; device < count; ++device) {
    if (CallerStreamOn(device) == 0) continue;
    if (device != current) RUNTIME(SetDevice)(device);
    HotjitFence(is_entry, can_learn_stream);
    if (device != current) RUNTIME(SetDevice)(current);
  }
}

#endif  // HOTJIT_PRELUDE_DROP_IN_STREAMS_H_
