// The stream table: one entry per thread, device type and device id. It owns no stream.
// When libtvm_ffi is in the process, both libraries see the same entries.
#ifndef HOTJIT_C_ENV_API_H_
#define HOTJIT_C_ENV_API_H_

#include <hotjit/export.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void* TVMFFIStreamHandle;

// Returns 0, or non-zero for a negative or absurd index. `previous` may be null.
HOTJIT_API int TVMFFIEnvSetStream(int32_t device_type, int32_t device_id, TVMFFIStreamHandle stream,
                                  TVMFFIStreamHandle* previous);

// Returns null for an entry that is not set.
HOTJIT_API TVMFFIStreamHandle TVMFFIEnvGetCurrentStream(int32_t device_type, int32_t device_id);

// TVM FFI's newer name for TVMFFIEnvGetCurrentStream.
HOTJIT_API TVMFFIStreamHandle TVMFFIEnvGetStream(int32_t device_type, int32_t device_id);

#ifdef __cplusplus
}
#endif

#endif  // HOTJIT_C_ENV_API_H_
