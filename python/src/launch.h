#ifndef HOTJIT_PYTHON_LAUNCH_H_
#define HOTJIT_PYTHON_LAUNCH_H_

#include <hotjit/call.h>

#include <string>

#include "python/src/errors.h"

namespace hotjit::python {

// A kernel or a kernel template, with how to launch it.
struct Launcher {
  nb::object kernel;
  nb::object subscript;  // keeps the stream object alive
  LaunchConfig config;
};

// `subscript` is what stands in `kernel[...]`. `cluster` may be None.
Launcher MakeLauncher(nb::handle kernel, const std::string& name, nb::handle subscript,
                      bool cooperative, nb::handle cluster);

// Sets the error that says how to launch a kernel, and returns null.
PyObject* RefuseToCallKernel(const std::string& name);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_LAUNCH_H_
