#include "python/src/operators/torch_stack.h"

#include <hotjit/error.h>

#include <algorithm>
#include <bit>

#include "python/src/operators/target.h"
#include "python/src/operators/torch_tensors.h"

namespace hotjit::python {
namespace {

// A lower word refers to a symbol, or to a very low integer.
bool IsInlineInteger(Word word) {
  return static_cast<int64_t>(word) >= -(int64_t{1} << 62) || !Shim().passes_symbols();
}

Word Box(Word value) {
  if (Shim().new_stable_ivalue == nullptr) return reinterpret_cast<Word>(new Word(value));
  Word* box = nullptr;
  Shim().Check(Shim().new_stable_ivalue(&box));
  *box = value;
  return reinterpret_cast<Word>(box);
}

Word Unbox(Word boxed) {
  std::unique_ptr<Word> box(reinterpret_cast<Word*>(boxed));
  const Word value = *box;
  if (Shim().delete_stable_ivalue != nullptr) Shim().delete_stable_ivalue(box.release());
  return value;
}

std::string_view TextOf(Word word) {
  size_t length = 0;
  const char* text = nullptr;
  Shim().Check(Shim().string_length(word, &length) | Shim().string_c_str(word, &text));
  return {text, length};
}

// Takes over the handles, of which 0 is None.
void PushHandles(const std::vector<std::string>& types, std::span<Word> handles, Word* stack) {
  const TorchShim& shim = Shim();
  const auto defined = [&](Word handle) {
    if (handle == 0) shim.Check(shim.new_uninitialized_tensor(&handle));
    return handle;
  };
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i][0] == '[') {
      shim.Check(shim.new_list_reserve_size(handles.size(), &stack[i]));
      for (const Word handle : handles) shim.Check(shim.list_push_back(stack[i], defined(handle)));
    } else if (types[i][0] == '?') {
      stack[i] = handles[i] == 0 ? 0 : Box(handles[i]);
    } else {
      stack[i] = defined(handles[i]);
    }
  }
}

void CheckCount(const std::vector<std::string>& types, size_t count) {
  if (count == types.size() || (types.size() == 1 && types[0][0] == '[')) return;
  throw Error(Error::Kind::kRuntime, "the operator's schema has " + std::to_string(types.size()) +
                                         " results, and its function " + std::to_string(count));
}

}  // namespace

StackValue::StackValue(const char* type, Word word) : letter_(*type), word_(word) {
  const TorchShim& shim = Shim();
  if (letter_ == '?') {
    letter_ = word == 0 ? '-' : *++type;
    if (word == 0) return;
    word_ = Unbox(word);
  }
  if (letter_ == 'T') {
    bool is_defined = false;
    shim.is_defined(word_, &is_defined);
    if (is_defined) return;
    shim.delete_tensor_object(word_);
    letter_ = '-';
  } else if (letter_ == '[') {
    size_t size = 0;
    shim.list_size(word_, &size);
    items_.reserve(size);
    for (size_t i = 0; i < size; ++i) {
      shim.list_get_item(word_, i, &word);
      items_.emplace_back(type + 1, word);
    }
    shim.delete_list(word_);
  }
}

StackValue::~StackValue() {
  if (letter_ == 'T' && !adopted_.defined()) Shim().delete_tensor_object(word_);
  if (letter_ == 's') Shim().delete_string(word_);
  if (letter_ == 'S' && !IsInlineInteger(word_)) Shim().decref_symint(word_);
}

bool StackValue::IsPlain() const {
  if (letter_ == 'T') return Shim().IsPlain(word_);
  if (letter_ == 'S') return IsInlineInteger(word_);
  return std::ranges::all_of(items_, &StackValue::IsPlain);
}

nb::object StackValue::ToPython() const {
  const TorchShim& shim = Shim();
  switch (letter_) {
    case 'T':
      return Own(shim.tensor_to_pyobject(word_));
    case 'S':
      if (!IsInlineInteger(word_)) return Own(shim.symint_to_pyobject(&word_, 0, nullptr));
      [[fallthrough]];
    case 'i':
      return nb::int_(static_cast<int64_t>(word_));
    case 'f':
      return nb::float_(std::bit_cast<double>(word_));
    case 'b':
      return nb::bool_(static_cast<uint8_t>(word_) != 0);
    case 's':
      return ToStr(TextOf(word_));
    case 'd':
      return shim.DTypeToPython(static_cast<int32_t>(word_));
    case 'v':
      return shim.DeviceToPython(static_cast<int32_t>(word_ >> 32), static_cast<int32_t>(word_));
    case '[': {
      nb::list list;
      for (const StackValue& item : items_) list.append(item.ToPython());
      return list;
    }
    default:
      return nb::none();
  }
}

Operand StackValue::ToOperand(bool keeps_strides, std::vector<WrittenTensor>* written) {
  const TorchShim& shim = Shim();
  auto integer = static_cast<int64_t>(word_);
  switch (letter_) {
    case 'T': {
      letter_ = '-';  // in case this throws
      adopted_ = AdoptTorchTensor(word_);
      letter_ = 'T';
      Tensor copy = keeps_strides || adopted_.is_contiguous() ? Tensor() : CopyIntoTorch(adopted_);
      if (written != nullptr) written->push_back({adopted_, copy});
      return copy.defined() ? copy : adopted_;
    }
    case 'S':
      if (!IsInlineInteger(word_)) shim.Check(shim.symint_guard_int(word_, "hotjit", 0, &integer));
      return integer;
    case 'i':
      return integer;
    case 'f':
      return std::bit_cast<double>(word_);
    case 'b':
      return int64_t{static_cast<uint8_t>(word_)};
    case 's':
      return std::string(TextOf(word_));
    case 'd':
      return shim.DTypeFrom(static_cast<int32_t>(word_));
    case 'v':
      return shim.DeviceFrom(static_cast<int32_t>(word_ >> 32), static_cast<int32_t>(word_));
    case '[': {
      std::vector<Operand> items;
      items.reserve(items_.size());
      for (StackValue& item : items_) items.push_back(item.ToOperand(keeps_strides, written));
      return items;
    }
    default:
      return {};
  }
}

void PushResults(const std::vector<std::string>& types, std::vector<Tensor> results, Word* stack) {
  CheckCount(types, results.size());
  // The schema promises new tensors.
  for (Tensor& result : results) {
    if (result.defined() && (!IsUnshared(result) || HandleOf(result) == 0))
      result = CopyIntoTorch(result);
  }
  std::vector<Word> handles(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].defined()) continue;
    handles[i] = HandleOf(results[i]);
    results[i].object()->release_owner = nullptr;
  }
  PushHandles(types, handles, stack);
}

void PushResults(const std::vector<std::string>& types, nb::handle returned, Word* stack) {
  if (types.empty()) return;
  const bool is_single = types.size() == 1 && types[0][0] != '[';
  const nb::tuple results = is_single ? nb::make_tuple(returned) : nb::tuple(returned);
  CheckCount(types, results.size());
  std::vector<Word> handles(results.size());
  for (size_t i = 0; i < handles.size(); ++i) {
    if (!results[i].is_none()) handles[i] = Shim().TensorFromPython(results[i]);
  }
  PushHandles(types, handles, stack);
}

}  // namespace hotjit::python
