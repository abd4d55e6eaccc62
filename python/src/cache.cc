#include "python/src/cache.h"

namespace hotjit::python {

void DefineCache(nanobind::module_& /*module*/) {}

}  // namespace hotjit::python
