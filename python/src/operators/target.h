// One call of an operator, for any library. None of this needs the GIL.
#ifndef HOTJIT_PYTHON_OPERATORS_TARGET_H_
#define HOTJIT_PYTHON_OPERATORS_TARGET_H_

#include <optional>

#include "python/src/operators/operand.h"

namespace hotjit::python {

// What the package has settled for a kind of call.
struct Target {
  const Export* function;
  std::optional<LaunchConfig> launch;
  std::vector<bool> written;    // for each parameter
  bool trusts_written = false;  // the user has listed them
  // The library was told the results by this one's rule, or else as `declared`, if at all.
  const Signature* shaper = nullptr;
  std::optional<std::vector<Tensor>> declared = {};
};

// Calls the function on the caller's stream. A number among the results becomes a tensor on the
// host with no axes, and an empty optional an undefined one.
std::vector<Tensor> RunTarget(const Target& target, Operands operands, Caller& caller);

// These throw Error if the results are not as the library was told.
void CheckResults(const Target& target, Operands operands, const std::vector<Tensor>& results);
void CompareResults(const Export& function, const std::vector<Tensor>& declared,
                    const std::vector<Tensor>& results, bool compares_devices);

// Whether nothing else refers to a result: no argument, no other result, and none of the module's
// variables.
inline bool IsUnshared(const Tensor& result) {
  return __atomic_load_n(&result.object()->references, __ATOMIC_ACQUIRE) == 1;
}

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TARGET_H_
