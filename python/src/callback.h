// Python callables as std::function.
#ifndef HOTJIT_PYTHON_CALLBACK_H_
#define HOTJIT_PYTHON_CALLBACK_H_

#include <hotjit/call.h>

#include "python/src/caller.h"

namespace hotjit::python {

struct PythonCallback;

// A callable among a call's arguments.
struct CallableArgument {
  Call& call;
  const PythonCaller& caller;
  size_t index;
  const Type& type;
  nb::handle callable;
};

// Makes `slot` a value that calls it. The result lives as long as the call, and must be given to
// EndCallback before that ends. A copy that the module has kept then throws Error.
PythonCallback* LendCallback(const CallableArgument& argument, HotjitValue& slot);
void EndCallback(PythonCallback& callback);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_CALLBACK_H_
