// In a free-threaded Python, "having the GIL" only means that a thread may use Python's API. It
// keeps no other thread out, so what threads share needs its own protection.
#ifndef HOTJIT_PYTHON_GIL_H_
#define HOTJIT_PYTHON_GIL_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Python ends a daemon thread that asks for the GIL during shutdown by unwinding it, which would
// run our destructors without the GIL, or abort in them. Such a thread sleeps instead, as it does
// under Python 3.14.
[[noreturn]] void SleepForever();

// Runs `work`, and sleeps if Python unwinds the thread meanwhile. It uses a destructor and not
// `catch`, since libstdc++ aborts if such an unwinding is caught while another exception is being
// handled. It is never inlined, since in a noexcept function the destructor might not run.
template <class Work>
[[gnu::noinline]] void SleepIfUnwound(Work work) {
  struct Guard {
    ~Guard() {
      if (!has_returned) SleepForever();
    }
    bool has_returned = false;
  } guard;
  work();
  guard.has_returned = true;
}

// For one call of the C API that runs Python code, which may let go of the GIL and ask for it
// again.
template <class Work>
nb::object RunPython(Work work) {
  PyObject* result = nullptr;
  SleepIfUnwound([&] { result = work(); });
  return Own(result);
}

template <class... Arguments>
nb::object CallPython(nb::handle function, const Arguments&... arguments) {
  return RunPython(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
}

class WithoutGil {
 public:
  WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
  PyThreadState* outer_state_;
};

class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyGILState_STATE state_;
  PyThreadState* outer_state_;
};

// Runs `release(owner)` with the GIL, from any thread, and not at all once Python has ended. A
// module's own thread must not wait for the GIL, whose holder may be joining it, so there it is put
// off until Python's main thread or FinishPostponedReleases gets to it.
void ReleaseWithGil(void* owner, void (*release)(void*));
void FinishPostponedReleases();

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_GIL_H_
