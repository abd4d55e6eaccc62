#ifndef HOTJIT_RUNTIME_ALLOCATION_H_
#define HOTJIT_RUNTIME_ALLOCATION_H_

#include <hotjit/tensor.h>

namespace hotjit {

class GpuRuntime;

// That of the running call's module, or else any that is loaded. Throws Error if there is none.
const GpuRuntime& RuntimeFor(DLDevice device);

// As Tensor::Empty, but from malloc or the GPU's runtime even during a call.
Tensor AllocateWithoutCaller(Shape shape, DLDataType dtype, DLDevice device);

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_ALLOCATION_H_
