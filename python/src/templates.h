#ifndef HOTJIT_PYTHON_TEMPLATES_H_
#define HOTJIT_PYTHON_TEMPLATES_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines TemplateInfo and its parts, and Template, which remembers the instantiation that the
// package has chosen for each kind of call.
void DefineTemplateTypes(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TEMPLATES_H_
