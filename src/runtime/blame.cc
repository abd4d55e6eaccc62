#include "src/runtime/blame.h"

#include <hotjit/arguments.h>
#include <hotjit/call.h>
#include <hotjit/dispatch.h>

#include "src/support/text.h"

namespace hotjit {
namespace {

bool Holds(const Type& type, const HotjitValue& value, const Tensor& tensor) {
  if (value.size == HOTJIT_OMITTED) return false;
  if (type.kind == Type::Kind::kTensor) return value.pointer == tensor.object();
  for (int64_t i = 0; type.is_container() && i < value.size; ++i) {
    if (Holds(type.element(i), static_cast<const HotjitValue*>(value.pointer)[i], tensor))
      return true;
  }
  return false;
}

}  // namespace

void BlameCurrentCall(const Error& error, const Tensor& tensor) {
  const Call* call = Call::Current();
  if (call == nullptr || call->arguments() == nullptr) throw error;
  const Signature& signature = call->target().signature;
  for (size_t i = 0; tensor.defined() && i < signature.parameters.size(); ++i) {
    if (Holds(signature.parameters[i].type, call->arguments()[i], tensor))
      BlameArgument(signature, i, error);
  }
  throw Error(error.kind(), signature.name + "(): " + error.what());
}

namespace detail {

void RefuseIndex(long index, int axis, long size) {
  if (axis < 0)
    BlameCurrentCall({Error::Kind::kIndex, "an Accessor of rank " + std::to_string(size) +
                                               " has no axis " + std::to_string(index)});
  BlameCurrentCall({Error::Kind::kIndex, "index " + std::to_string(index) +
                                             " is out of bounds for axis " + std::to_string(axis) +
                                             " with size " + std::to_string(size)});
}

void RefuseDType(const char* subject, DLDataType dtype, std::initializer_list<DLDataType> known) {
  std::vector<std::string> names;
  for (const DLDataType each : known) names.push_back(ToString(each));
  BlameCurrentCall({Error::Kind::kType, "expected " + std::string(subject) + " to be one of " +
                                            Join(names, ", ") + ", got " + ToString(dtype)});
}

}  // namespace detail
}  // namespace hotjit
