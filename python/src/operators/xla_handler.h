#ifndef HOTJIT_PYTHON_OPERATORS_XLA_HANDLER_H_
#define HOTJIT_PYTHON_OPERATORS_XLA_HANDLER_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines xla_handler, which gives the function that XLA calls for all of our operators, and
// keep_xla_target, which tells that function what a call's "hotjit.target" stands for.
void DefineXlaHandler(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_XLA_HANDLER_H_
