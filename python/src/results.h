#ifndef HOTJIT_PYTHON_RESULTS_H_
#define HOTJIT_PYTHON_RESULTS_H_

#include <hotjit/call.h>

#include "python/src/caller.h"

namespace hotjit::python {

// The call that a value comes out of.
struct ResultContext {
  const Export& target;
  const PythonCaller& caller;
  void* stream;
};

nb::object ResultToPython(const Type& type, const HotjitValue& value, const ResultContext& context);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_RESULTS_H_
