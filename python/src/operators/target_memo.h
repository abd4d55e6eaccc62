#ifndef HOTJIT_PYTHON_OPERATORS_TARGET_MEMO_H_
#define HOTJIT_PYTHON_OPERATORS_TARGET_MEMO_H_

#include <memory>
#include <mutex>
#include <unordered_map>

#include "python/src/gil.h"
#include "python/src/operators/target.h"

namespace hotjit::python {

// The targets that Python has settled, so that a call like an earlier one needs no Python. Calls
// are alike if their tensors have the same dtypes, devices and ranks, and if the operands that
// Python has ever read have the same shapes and values. Any thread may use it.
class TargetMemo {
 public:
  // `settle` is called with the GIL. It gives a tuple of a Target and of the indices of the
  // operands that it has read, or None for those if it must be asked at every call.
  template <class Settle>
  std::shared_ptr<const Target> Get(Operands operands, const Settle& settle) {
    if (std::shared_ptr<const Target> known = Find(operands)) return known;
    const WithGil gil;
    return Keep(operands, settle());
  }

 private:
  std::shared_ptr<const Target> Find(Operands operands);
  std::shared_ptr<const Target> Keep(Operands operands, nb::handle settled);
  std::string KeyOf(Operands operands) const;

  std::mutex mutex_;
  std::vector<bool> is_read_;
  std::unordered_map<std::string, std::shared_ptr<const Target>> targets_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TARGET_MEMO_H_
