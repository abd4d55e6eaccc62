// Compiled as C into each GPU module of a drop-in, with HOTJIT_IS_HIP and HOTJIT_IS_TORCH defined.
// Such a module is called by torch or TVM FFI, and may run in a process without libhotjit. So the
// stream hooks that the compiler calls are defined in the module, here.
#ifndef HOTJIT_PRELUDE_DROP_IN_STREAMS_H_
#define HOTJIT_PRELUDE_DROP_IN_STREAMS_H_

#include <hotjit/prelude/drop_in_hooks.h>

// Declared by hand, because the real headers take longer to read than the rest of a build.
int cudaGetDevice(int* device);
int hipGetDevice(int* device);
void* TVMFFIEnvGetStream(int device_type, int device);
void* TVMFFIEnvGetCurrentStream(int device_type, int device);
int aoti_torch_get_current_cuda_stream(int device, void** stream);

static const HotjitDropIn kModule = {
    HOTJIT_IS_HIP,
    HOTJIT_IS_HIP ? hipGetDevice : cudaGetDevice,
    HOTJIT_IS_TORCH ? TVMFFIEnvGetCurrentStream : TVMFFIEnvGetStream,
    HOTJIT_IS_TORCH ? aoti_torch_get_current_cuda_stream : 0,
};

// Weak, so that a program can link the objects of several modules.
#define HOOK __attribute__((weak))

// The stream that stream 0 stands for.
HOOK void* HotjitCallerStream(void) { return HotjitDropInCallerStream(&kModule); }

// These two are described in <hotjit/abi.h>.
HOOK int HotjitFinishCopy(void* unused, void* stream, int kind) {
  return HotjitDropInFinishCopy(&kModule, stream, kind);
}

HOOK int HotjitFinishMemset(void* unused, void* stream, const void* target) {
  return HotjitDropInFinishMemset(&kModule, stream, target);
}

// Called before and after each call that may queue work on the default stream.
HOOK void HotjitFence(int is_entry, int can_learn_stream) {
  HotjitDropInFence(&kModule, is_entry, can_learn_stream);
}

// The same, for a call that also uses the default streams of other devices, as a peer copy does.
HOOK void HotjitFenceEveryDevice(int is_entry, int can_learn_stream) {
  HotjitDropInFenceEveryDevice(&kModule, is_entry, can_learn_stream);
}

#endif  // HOTJIT_PRELUDE_DROP_IN_STREAMS_H_
