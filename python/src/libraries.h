#ifndef HOTJIT_PYTHON_LIBRARIES_H_
#define HOTJIT_PYTHON_LIBRARIES_H_

#include <atomic>

#include "python/src/errors.h"

namespace hotjit::python {

// The module hotjit._libraries, which has what differs between tensor libraries and need not be
// quick. It is imported on first use.
inline nb::handle Libraries() {
  // A static's initialiser runs under a lock. An import may let go of the GIL, and a second thread
  // that then waited for that lock, holding the GIL, would deadlock.
  static std::atomic<PyObject*> module = nullptr;
  if (module == nullptr) module = nb::module_::import_("hotjit._libraries").release().ptr();
  return module.load();
}

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_LIBRARIES_H_
