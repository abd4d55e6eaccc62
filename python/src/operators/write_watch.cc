#include "python/src/operators/write_watch.h"

#include <hotjit/arguments.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

namespace hotjit::python {
namespace {

constexpr const char* kRemedy = "name it in mutates=, or only read it, through data<const T>()";

constexpr size_t kCheapToSave = 16 << 10;
constexpr size_t kSlowToSave = 1 << 20;

struct SavedTensors {
  std::mutex mutex;
  std::map<const HotjitTensorObject*, std::string> bytes;
};

SavedTensors& Saved() {
  static auto* const kSaved = new SavedTensors;
  return *kSaved;
}

void SaveBeforeWrite(HotjitTensorObject* object) {
  const Tensor tensor(object);
  const std::lock_guard lock(Saved().mutex);
  Saved().bytes.try_emplace(object, static_cast<const char*>(tensor.data_ptr()), BytesOf(tensor));
  object->before_write = nullptr;
}

// CheckWrites puts a fuller message in this one's place.
void RefuseToWrite(HotjitTensorObject* object) {
  object->was_written = 1;
  throw Error(Error::Kind::kValue, kRemedy);
}

bool SharesWithWritten(const Tensor& tensor, const Target& target, Operands operands) {
  bool shares = false;
  for (size_t i = 0; i < target.written.size(); ++i) {
    if (target.written[i])
      ForEachTensor(operands[i], [&](const Tensor& other) { shares |= Overlap(tensor, other); });
  }
  return shares;
}

// Null if there is none.
const char* FindFault(const Tensor& tensor, const Target& target, Operands operands) {
  tensor.object()->before_write = nullptr;
  if (tensor.object()->was_written == 0) return nullptr;
  std::unique_lock lock(Saved().mutex);
  const auto saved = Saved().bytes.extract(tensor.object());
  lock.unlock();
  if (saved.empty()) {
    return target.trusts_written ? nullptr
                                 : "the function takes a writable pointer to it; pass mutates=() "
                                   "if it writes no tensor, or ";
  }
  const std::string& before = saved.mapped();
  static std::atomic_flag has_warned;
  if (before.size() >= kSlowToSave && !has_warned.test_and_set()) {
    std::fprintf(stderr,
                 "hotjit: warning: %s() takes a writable pointer to a large tensor, which is then "
                 "copied and compared at each call. Use data<const T>(), or pass mutates=.\n",
                 target.function->signature.name.c_str());
  }
  if (before.empty() || std::memcmp(tensor.data_ptr(), before.data(), before.size()) == 0 ||
      SharesWithWritten(tensor, target, operands))
    return nullptr;
  std::memcpy(tensor.data_ptr(), before.data(), before.size());
  return "the function writes it; ";
}

}  // namespace

void WatchWrites(const Target& target, Operands operands) {
  for (size_t i = 0; i < target.written.size(); ++i) {
    if (target.written[i]) continue;
    ForEachTensor(operands[i], [&](const Tensor& tensor) {
      if (tensor.device().device_type == kDLCPU) {
        if (target.trusts_written && BytesOf(tensor) > kCheapToSave) return;
        tensor.object()->before_write = SaveBeforeWrite;
      } else if (!target.trusts_written) {
        tensor.object()->before_write = RefuseToWrite;
      }
    });
  }
}

void CheckWrites(const Target& target, Operands operands) {
  std::optional<std::pair<size_t, const char*>> first;
  for (size_t i = 0; i < target.written.size(); ++i) {
    if (target.written[i]) continue;
    ForEachTensor(operands[i], [&](const Tensor& tensor) {
      const char* fault = FindFault(tensor, target, operands);
      if (fault != nullptr && !first) first = {i, fault};
    });
  }
  if (!first) return;
  BlameArgument(target.function->signature, first->first,
                Error(Error::Kind::kValue, first->second + std::string(kRemedy)));
}

}  // namespace hotjit::python
