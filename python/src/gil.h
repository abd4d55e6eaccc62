#ifndef HOTJIT_PYTHON_GIL_H_
#define HOTJIT_PYTHON_GIL_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Python ends a daemon thread that asks for the GIL during shutdown by unwinding it, which would
// abort in our destructors. These two make such a thread sleep instead, as Python 3.14 does.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Runs `release(owner)` with the GIL, from any thread, and not at all once Python has ended. A
// module's own thread must not wait for the GIL, whose holder may be joining it, so there it is put
// off until Python's main thread or FinishPostponedReleases gets to it.
void ReleaseWithGil(void* owner, void (*release)(void*));
void FinishPostponedReleases();

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_GIL_H_
