// The GPU runtime that a drop-in's module is linked against.
#ifndef HOTJIT_JIT_LINKED_LINKED_RUNTIME_H_
#define HOTJIT_JIT_LINKED_LINKED_RUNTIME_H_

#include "src/runtime/gpu/api.h"

namespace hotjit {

const GpuApi& LinkedApi(bool is_hip);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LINKED_LINKED_RUNTIME_H_
