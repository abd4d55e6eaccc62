#ifndef HOTJIT_PYTHON_OPTIONS_H_
#define HOTJIT_PYTHON_OPTIONS_H_

#include <hotjit/compile_options.h>

#include "python/src/errors.h"

namespace hotjit::python {

// Takes what hotjit._build.make_options returns.
CompileOptions ToOptions(const nb::dict& values);

// Adds option_types(), which tells make_options the name and the Python type of each option.
void DefineOptions(nb::module_& module);

// For a thread that does not hold the GIL. Throws what a signal handler raises.
void CheckSignals();

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPTIONS_H_
