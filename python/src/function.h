#ifndef HOTJIT_PYTHON_FUNCTION_H_
#define HOTJIT_PYTHON_FUNCTION_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines Export, which describes a function, and Function, which calls it.
void DefineFunctionTypes(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_FUNCTION_H_
