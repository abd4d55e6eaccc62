#ifndef HOTJIT_PYTHON_SRC_CACHE_H_
#define HOTJIT_PYTHON_SRC_CACHE_H_

#include <nanobind/nanobind.h>

namespace hotjit::python {

void DefineCache(nanobind::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_SRC_CACHE_H_
