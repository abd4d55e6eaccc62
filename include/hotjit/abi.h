// The C interface between generated code and the runtime. Released modules depend on it, so it may
// only grow. Raising HOTJIT_ABI_VERSION, which is part of every key, would make all of them miss.
#ifndef HOTJIT_ABI_H_
#define HOTJIT_ABI_H_

#include <dlpack/dlpack.h>
#include <hotjit/export.h>
#include <stdint.h>

#define HOTJIT_ABI_VERSION 1

// The `size` of an argument that the caller left to its C++ default.
#define HOTJIT_OMITTED (-1)

#ifdef __cplusplus
extern "C" {
#endif

// One argument or result. It has no tag: the function's signature says which member is in use.
// A string is `size` bytes at `pointer`. A container or an optional is `size` values at `pointer`.
// A struct, a span or an Accessor is its own bytes at `pointer`, which is aligned for it. An object
// is at `pointer`, and `size` is the address of the std::shared_ptr<const void> that owns it, or 0.
typedef struct HotjitValue {
  union {
    int64_t integer;
    double real;
    void* pointer;
    DLDataType dtype;
    DLDevice device;
  };
  int64_t size;
} HotjitValue;

// The counted object behind hotjit::Tensor handles. `view` always has strides, and no byte offset.
typedef struct HotjitTensorObject {
  DLTensor view;
  uint64_t flags;  // DLPACK_FLAG_BITMASK_*
  int64_t references;
  void* owner;
  void (*release_owner)(void* owner);
  uint16_t was_written;  // a writable pointer to its data was taken
  // If not null, any thread calls it before it takes such a pointer. Older modules may not.
  void (*before_write)(struct HotjitTensorObject* self);
} HotjitTensorObject;

typedef struct HotjitCall HotjitCall;

// The function that the compiler generates for each export. It unpacks `arguments`, calls the
// user's code and packs `result`. C++ exceptions pass through it to its caller.
typedef void (*HotjitWrapper)(HotjitCall* call, const HotjitValue* arguments, HotjitValue* result);

// These make `slot` point to storage, or to a tensor, that lives as long as the call.
HOTJIT_API HotjitValue* HotjitStoreList(HotjitCall* call, HotjitValue* slot, int64_t size);
HOTJIT_API void HotjitStoreString(HotjitCall* call, HotjitValue* slot, const char* text,
                                  int64_t size);
HOTJIT_API void HotjitStoreTensor(HotjitCall* call, HotjitValue* slot, HotjitTensorObject* tensor);

HOTJIT_API void HotjitStoreBytes(HotjitCall* call, HotjitValue* slot, const void* bytes,
                                 int64_t size, int64_t alignment);

HOTJIT_API void HotjitDestroyTensor(HotjitTensorObject* tensor);

// A function of the caller's. `run` has `write` fill in its arguments, calls it, and lets `read`
// see the result. Both get `context`. Any thread may call it, and exceptions pass through it.
typedef struct HotjitCallback {
  void (*run)(struct HotjitCallback* self, void* context,
              void (*write)(void* context, HotjitCall* call, HotjitValue* arguments),
              void (*read)(void* context, const HotjitValue* result));
} HotjitCallback;

// TVMFFIEnvSetStream, under a name that no other library has.
HOTJIT_API int HotjitSetStream(int32_t device_type, int32_t device_id, void* stream,
                               void** previous);

// Launches `kernel` with the geometry that the caller gave.
HOTJIT_API void HotjitLaunch(HotjitCall* call, const void* kernel, void** arguments);

// The rest are hooks, which the compiler puts around a module's calls to the GPU runtime. `runtime`
// is what the loader stored in the module to turn the redirection of stream 0 on.

// The module is about to use stream 0, and is not being redirected.
HOTJIT_API void HotjitNoteDefaultStream(void);
// Follows each launch. `is_unseen` says that the source does not get `status`, as with `<<<>>>`.
HOTJIT_API void HotjitNoteLaunch(int status, const char* kernel, int is_unseen);
// Follows cudaGetLastError and its kin, and returns what the source is to get in place of `status`.
HOTJIT_API int HotjitNoteLastError(int status, int is_cleared);
// Modules of the first release call this in place of HotjitNoteLaunch and HotjitNoteLastError.
HOTJIT_API void HotjitNoteLaunchStatus(int status);
// Follow a blocking copy or memset that was redirected to `stream` as an asynchronous one. They
// wait if the original would have.
HOTJIT_API int HotjitFinishCopy(void* runtime, void* stream, int kind);
HOTJIT_API int HotjitFinishMemset(void* runtime, void* stream, const void* target);
// The device whose entry in the stream table stands for stream 0, or -1 if there is none.
HOTJIT_API int HotjitCurrentDevice(void* runtime);

#ifdef __cplusplus
}
#endif

#endif  // HOTJIT_ABI_H_
