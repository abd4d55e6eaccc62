#ifndef HOTJIT_PYTHON_TRIALS_H_
#define HOTJIT_PYTHON_TRIALS_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines what hotjit.autotune needs: Rehearsal, Values, and ways to describe tensors and devices.
void DefineTrials(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TRIALS_H_
