// The last part of what the sources of hotjit.torch get: modules, autograd, TorchScript and the
// rest.
#ifndef HOTJIT_PRELUDE_TORCH_ALL_H_
#define HOTJIT_PRELUDE_TORCH_ALL_H_

#ifdef Py_LIMITED_API
#include <torch/all.h>
#else
#include <torch/extension.h>
#endif

#endif  // HOTJIT_PRELUDE_TORCH_ALL_H_
