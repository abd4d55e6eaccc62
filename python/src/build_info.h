#ifndef HOTJIT_PYTHON_BUILD_INFO_H_
#define HOTJIT_PYTHON_BUILD_INFO_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines BuildInfo and KernelInfo.
void DefineBuildInfo(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_BUILD_INFO_H_
