#ifndef HOTJIT_RUNTIME_STREAM_TABLE_H_
#define HOTJIT_RUNTIME_STREAM_TABLE_H_

#include <dlpack/dlpack.h>

#include <optional>

namespace hotjit {

// The stream that the program has set for `device`: a non-null entry, or a StreamGuard's null.
std::optional<void*> ChosenStream(DLDevice device);

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_STREAM_TABLE_H_
