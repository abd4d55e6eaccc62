#ifndef HOTJIT_PYTHON_WARNINGS_H_
#define HOTJIT_PYTHON_WARNINGS_H_

#include <hotjit/call.h>

#include <atomic>

#include "python/src/arguments.h"

namespace hotjit::python {

// The warnings of one function, about calls that are allowed and are seldom what was meant. Each is
// given once, through Python's `warnings`, and throws if the program has made those errors.
class CallWarnings {
 public:
  explicit CallWarnings(const Export& target);

  // This comes before the call, because a pointer to the wrong device may crash it.
  void CheckPointers(const Arguments& arguments) {
    if (arguments.pointer_gpu() && !has_warned_of_pointers_) WarnOfPointers(arguments);
  }
  void CheckResult(const Arguments& arguments, nb::handle result) {
    if (may_cut_graph_ && arguments.torch().AnyRequiresGradient()) WarnOfCutGraph(result);
  }

 private:
  void WarnOfPointers(const Arguments& arguments);
  void WarnOfCutGraph(nb::handle result);
  void Warn(const std::string& message) const;

  const Export* target_;
  std::atomic<bool> has_warned_of_pointers_ = false;
  // The function returns tensors, and this warning is still to be given.
  std::atomic<bool> may_cut_graph_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_WARNINGS_H_
