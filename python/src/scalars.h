// Reads the Python values that need nothing kept alive. Each function throws Error for a bad one.
#ifndef HOTJIT_PYTHON_SCALARS_H_
#define HOTJIT_PYTHON_SCALARS_H_

#include <hotjit/signature.h>

#include <optional>
#include <string>

#include "python/src/errors.h"

namespace hotjit::python {

// Says that `object` is not what `type` takes.
[[noreturn]] void Refuse(const Type& type, nb::handle object);

bool ToBool(const Type& type, nb::handle object);
int64_t ToInteger(const Type& type, nb::handle object);
double ToReal(const Type& type, nb::handle object);
// Nothing, if `object` is neither an address nor a stream.
std::optional<void*> ToAddress(nb::handle object);
// Reads an int, a c_void_p or an object with __cuda_stream__.
void* ToStream(nb::handle object);
// The string itself, or what the function `helper` of hotjit._libraries calls the object.
std::string NameOf(const Type& type, nb::handle object, const char* helper);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_SCALARS_H_
