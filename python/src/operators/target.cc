#include "python/src/operators/target.h"

#include <hotjit/error.h>
#include <hotjit/fields.h>

#include "python/src/operators/shapes.h"
#include "python/src/operators/write_watch.h"

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

void CollectResults(const Export& function, const Type& type, const HotjitValue& value,
                    std::vector<Tensor>& results) {
  if (type.kind == Kind::kTensor) {
    results.emplace_back(static_cast<HotjitTensorObject*>(value.pointer));
  } else if (type.is_container()) {
    if (type.kind == Kind::kOptional && value.size == 0) results.emplace_back();
    const auto* items = static_cast<const HotjitValue*>(value.pointer);
    for (int64_t i = 0; i < value.size; ++i)
      CollectResults(function, type.element(i), items[i], results);
  } else if (type.kind >= Kind::kBool && type.kind <= Kind::kReal) {
    const Tensor& number = results.emplace_back(Tensor::Empty({}, type.dtype, {kDLCPU, 0}));
    StoreField(type, {}, value, static_cast<char*>(number.data_ptr()));
  } else if (type.kind != Kind::kVoid) {
    throw Error(Error::Kind::kType, function.signature.name + "(): an operator cannot return a '" +
                                        type.spelling + "'");
  }
}

// Asking for a GPU's stream may start its runtime, so this gives none unless the call has a use for
// it.
std::optional<DLDevice> FindGpu(const Export& function, Operands operands, Caller& caller) {
  std::optional<DLDevice> gpu;
  const auto see = [&](DLDevice device) {
    if (!gpu && GpuTypeOf(device)) gpu = device;
  };
  for (const Operand& operand : operands)
    ForEachTensor(operand, [&](const Tensor& tensor) { see(tensor.device()); });
  if (gpu || function.is_host_only) return gpu;
  gpu = caller.AmbientGpu();
  const std::vector<Parameter>& parameters = function.signature.parameters;
  for (size_t i = parameters.size(); i-- > 0;) {
    if (parameters[i].type.kind == Kind::kDevice && !operands[i].is_none() &&
        GpuTypeOf(ToDevice(operands[i])))
      gpu = ToDevice(operands[i]);
  }
  if (gpu) return gpu;
  const DLDevice current = CurrentGpu();
  const bool is_chosen =
      TVMFFIEnvGetCurrentStream(current.device_type, current.device_id) != nullptr;
  return function.may_launch || is_chosen ? std::optional(current) : std::nullopt;
}

std::string DescribeResult(const Tensor& result, bool with_device) {
  if (!result.defined()) return "None";
  return ToString(result.dtype()) + " of shape " + ToString(result.shape()) +
         (with_device ? " on " + ToString(result.device()) : "");
}

}  // namespace

std::vector<Tensor> RunTarget(const Target& target, Operands operands, Caller& caller) {
  const Signature& signature = target.function->signature;
  // The library orders its allocations and copies on its own stream, so no other may be chosen.
  std::optional<StreamGuard> stream;
  const std::optional<DLDevice> gpu = FindGpu(*target.function, operands, caller);
  if (gpu) stream.emplace(caller.CurrentStream(*gpu), *gpu);
  Call call(*target.function, &caller, target.launch ? &*target.launch : nullptr);
  if (gpu && !target.launch) call.SeeTensor(*gpu);
  HotjitValue* values = PackOperands(call, operands);
  call.Enter();
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    if (signature.parameters[i].type.kind == Kind::kStream) values[i].pointer = call.stream();
  }
  HotjitValue result;
  WatchWrites(target, operands);
  try {
    result = call.Invoke(values);
  } catch (...) {
    CheckWrites(target, operands);
    throw;
  }
  CheckWrites(target, operands);
  std::vector<Tensor> results;
  CollectResults(*target.function, signature.result, result, results);
  return results;
}

void CompareResults(const Export& function, const std::vector<Tensor>& declared,
                    const std::vector<Tensor>& results, bool compares_devices) {
  const auto refuse = [&](const std::string& real, const std::string& told) {
    throw Error(Error::Kind::kRuntime, function.signature.name + "() returned " + real +
                                           ", but its operator declared " + told +
                                           ". Pass an out= that gives what it returns");
  };
  if (declared.size() != results.size())
    refuse(std::to_string(results.size()) + " results", std::to_string(declared.size()));
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& real = results[i];
    const Tensor& told = declared[i];
    if (!real.defined() && !told.defined()) continue;
    if (real.defined() && told.defined() && real.shape() == told.shape() &&
        real.dtype() == told.dtype() && (!compares_devices || real.device() == told.device()))
      continue;
    refuse(DescribeResult(real, compares_devices) +
               (results.size() > 1 ? " as result " + std::to_string(i) : ""),
           DescribeResult(told, compares_devices));
  }
}

void CheckResults(const Target& target, Operands operands, const std::vector<Tensor>& results) {
  if (target.shaper != nullptr) {
    Algebra integers;
    CompareResults(*target.function, EvaluateShapes(*target.shaper, operands, integers), results,
                   /*compares_devices=*/true);
  } else if (target.declared) {
    CompareResults(*target.function, *target.declared, results, /*compares_devices=*/true);
  }
}

}  // namespace hotjit::python
