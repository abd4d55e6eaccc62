#ifndef HOTJIT_PYTHON_RESULTS_H_
#define HOTJIT_PYTHON_RESULTS_H_

#include <hotjit/call.h>

#include "python/src/caller.h"

namespace hotjit::python {

nb::object ResultToPython(const Type& type, const HotjitValue& value, const Call& call,
                          const PythonCaller& caller);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_RESULTS_H_
