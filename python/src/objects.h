// C++ objects that Python holds.
#ifndef HOTJIT_PYTHON_OBJECTS_H_
#define HOTJIT_PYTHON_OBJECTS_H_

#include <hotjit/call.h>

#include "python/src/errors.h"

namespace hotjit::python {

// Defines Object, the base of the classes that the package makes, and set_class_factory.
void DefineObjectType(nb::module_& module);

// `maker` has handed out the object in `value`. Its methods release the GIL if `releases_gil`.
[[gnu::noinline]] nb::object ObjectToPython(const Type& type, const HotjitValue& value,
                                            const Export& maker, bool releases_gil);

// Returns false if `object` is no C++ object. Throws Error if it is one that `taker` cannot have as
// a `type`.
bool ReadObject(const Type& type, nb::handle object, const Export& taker, HotjitValue& slot);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OBJECTS_H_
