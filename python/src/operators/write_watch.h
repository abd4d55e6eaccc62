#ifndef HOTJIT_PYTHON_OPERATORS_WRITE_WATCH_H_
#define HOTJIT_PYTHON_OPERATORS_WRITE_WATCH_H_

#include "python/src/operators/target.h"

namespace hotjit::python {

// A signature does not show whether a hotjit::Tensor is written, and a library that is told wrongly
// computes wrongly. Many sources take a writable pointer only to read, so host memory is saved when
// one is taken, and compared afterwards. For a GPU that would stall the stream, so there the
// pointer is refused. If the user has said which tensors are written, only small ones are checked.

// Both are for the operands that are not known to be written, and surround the call.
void WatchWrites(const Target& target, Operands operands);
// Throws Error if one was written, once it has been put back as it was.
void CheckWrites(const Target& target, Operands operands);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_WRITE_WATCH_H_
