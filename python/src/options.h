#ifndef HOTJIT_PYTHON_OPTIONS_H_
#define HOTJIT_PYTHON_OPTIONS_H_

#include <hotjit/compile_options.h>

#include "python/src/errors.h"

namespace hotjit::python {

// Takes what hotjit._build.make_options returns.
CompileOptions ToOptions(const nb::dict& values);

// For a thread that does not hold the GIL. Throws what a signal handler raises.
void CheckSignals();

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPTIONS_H_
