#ifndef HOTJIT_PYTHON_OPERATORS_BINDINGS_H_
#define HOTJIT_PYTHON_OPERATORS_BINDINGS_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines what hotjit/_operators needs: types, shapes and targets, and each library's kernels.
void DefineOperators(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_BINDINGS_H_
