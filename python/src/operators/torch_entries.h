#ifndef HOTJIT_PYTHON_OPERATORS_TORCH_ENTRIES_H_
#define HOTJIT_PYTHON_OPERATORS_TORCH_ENTRIES_H_

#include <functional>

#include "python/src/operators/torch_shim.h"

namespace hotjit::python {

// torch's shim takes a bare function, with no room for state. This gives one that calls `kernel`,
// or null once there are none left. Any exception reaches Python as it would from a direct call.
BoxedKernel MakeBoxedKernel(std::function<void(Word* stack)> kernel);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TORCH_ENTRIES_H_
