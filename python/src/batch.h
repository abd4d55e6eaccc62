#ifndef HOTJIT_PYTHON_BATCH_H_
#define HOTJIT_PYTHON_BATCH_H_

#include <nanobind/nanobind.h>

namespace hotjit::python {

void DefineBatch(nanobind::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_BATCH_H_
