#include <hotjit/arguments.h>
#include <hotjit/function.h>

#include <algorithm>

namespace hotjit {
namespace {

using Kind = Type::Kind;

bool IsStruct(const Type& type) { return type.kind >= Kind::kStruct && type.kind <= Kind::kBlock; }

// Whether a value of type `from` can be handed over as a `to` with no conversion.
bool Fits(const Type& from, const Type& to) {
  const auto is_text = [](Kind kind) { return kind == Kind::kCString || kind == Kind::kString; };
  if (is_text(from.kind) && is_text(to.kind)) return true;
  if (from.kind == Kind::kTensor && to.kind == Kind::kDLTensor) return true;
  if (from.kind == Kind::kOpaque && to.kind == Kind::kStream) return true;
  // A C++ caller's structs show only their size and alignment.
  const bool is_laid_out_alike = from.record && to.record && from.record->size == to.record->size &&
                                 from.record->alignment == to.record->alignment;
  if (IsStruct(from) && IsStruct(to)) return is_laid_out_alike;
  if (from.record || to.record) {
    if (from.kind != to.kind || !is_laid_out_alike) return false;
    return from.kind == Kind::kPointer
               ? from.writable || !to.writable
               : from.length == to.length && Fits(from.elements[0], to.elements[0]);
  }
  return from.kind == to.kind && from.dtype == to.dtype && from.length == to.length &&
         (from.writable || !to.writable) && std::ranges::equal(from.elements, to.elements, Fits);
}

void SeeTensors(Call& call, const Type& type, const HotjitValue& value) {
  if (type.kind == Kind::kTensor || type.kind == Kind::kDLTensor) {
    if (value.pointer != nullptr) {
      call.SeeTensor(static_cast<const DLTensor*>(value.pointer)->device);
    } else if (type.kind == Kind::kTensor) {
      ThrowWrongType(type, "an undefined one");
    }
  } else if (type.is_container()) {
    for (int64_t i = 0; i < value.size; ++i) {
      SeeTensors(call, type.element(i), static_cast<const HotjitValue*>(value.pointer)[i]);
    }
  }
}

std::string DescribeValue(const Type& type) {
  if (IsStruct(type)) return "a struct of " + std::to_string(type.record->size) + " bytes";
  if (type.kind == Kind::kPointer && !type.record) {
    return std::string("a pointer to ") + (type.writable ? "" : "const ") + ToString(type.dtype);
  }
  if (type.kind == Kind::kTensor) return "a tensor";
  return type.dtype.bits == 0 ? "another type" : "a " + ToString(type.dtype);
}

HotjitValue ConvertForKernel(Call& call, const Type& from, HotjitValue value, const Type& to) {
  const bool is_integer = from.kind == Kind::kInteger || from.kind == Kind::kBool;
  const bool is_unsigned = from.dtype.code == kDLUInt;
  const bool wants_address = to.kind == Kind::kPointer || to.kind == Kind::kOpaque;
  if (is_integer && to.kind == Kind::kInteger) {
    value.integer =
        is_unsigned ? CheckedUnsigned(to, value.integer) : CheckedInteger(to, value.integer);
  } else if (is_integer && to.kind == Kind::kReal) {
    value.real =
        CheckedReal(to, is_unsigned ? static_cast<double>(static_cast<uint64_t>(value.integer))
                                    : static_cast<double>(value.integer));
  } else if (from.kind == Kind::kReal && to.kind == Kind::kReal) {
    value.real = CheckedReal(to, value.real);
  } else if ((from.kind == Kind::kTensor || from.kind == Kind::kDLTensor) && wants_address) {
    SeeTensors(call, from, value);
    const Tensor tensor(static_cast<HotjitTensorObject*>(value.pointer));
    if (tensor.defined()) {
      value.pointer = CheckedPointer(to, tensor.object()->view, tensor.is_read_only());
    }
  } else if (from.kind == Kind::kTensor && (to.kind == Kind::kSpan || to.kind == Kind::kAccessor)) {
    SeeTensors(call, from, value);
    const Tensor tensor(static_cast<HotjitTensorObject*>(value.pointer));
    char* bytes = call.NewBytes(to.record->size, to.record->alignment);
    StoreView(to, tensor.object()->view, tensor.is_read_only(), bytes);
    value.pointer = bytes;
  } else {
    const bool is_untyped_either_way = (from.kind == Kind::kOpaque && wants_address) ||
                                       (from.kind == Kind::kPointer && to.kind == Kind::kOpaque);
    const bool fits = is_untyped_either_way ? from.writable || !to.writable : Fits(from, to);
    if (!fits && IsStruct(to))
      throw Error(Error::Kind::kType,
                  "expected " + DescribeValue(to) + ", got " + DescribeValue(from));
    if (!fits) ThrowWrongType(to, DescribeValue(from));
  }
  return value;
}

}  // namespace

Kernel::Kernel(const Export& target) : target_(&target) {
  if (!target.signature.is_kernel) {
    throw Error(Error::Kind::kType,
                "'" + target.signature.name + "' is a host function; use GetFunction");
  }
}

namespace detail {

void CheckSignature(const Export& target, const Type& result,
                    std::initializer_list<Type> parameters) {
  const Signature& real = target.signature;
  if (real.is_kernel)
    throw Error(Error::Kind::kType, "'" + real.name + "' is a kernel; use GetKernel");
  const auto refuse = [&](const std::string& difference) {
    throw Error(Error::Kind::kType,
                "the requested signature differs from '" + ToString(real) + "' in " + difference);
  };
  if (parameters.size() != real.parameters.size()) refuse("the number of parameters");
  if (!Fits(real.result, result)) refuse("the result");
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = real.parameters[i];
    if (!Fits(parameters.begin()[i], parameter.type)) refuse("parameter '" + parameter.name + "'");
  }
}

HotjitValue CallFunction(Call& call, const HotjitValue* arguments) {
  const Signature& signature = call.target().signature;
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    try {
      SeeTensors(call, signature.parameters[i].type, arguments[i]);
    } catch (const Error& error) {
      BlameArgument(signature, i, error);
    }
  }
  call.Enter();
  return call.Invoke(arguments);
}

void LaunchKernel(Call& call, const std::vector<Type>& types, const HotjitValue* values) {
  const Signature& signature = call.target().signature;
  const std::vector<Parameter>& parameters = signature.parameters;
  if (types.size() > parameters.size() ||
      (types.size() < parameters.size() && parameters[types.size()].default_value.empty())) {
    throw Error(Error::Kind::kType, "'" + ToString(signature) + "' was given " +
                                        std::to_string(types.size()) + " arguments");
  }
  HotjitValue* arguments = call.NewValues(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments[i].size = HOTJIT_OMITTED;
    if (i >= types.size()) continue;
    try {
      arguments[i] = ConvertForKernel(call, types[i], values[i], parameters[i].type);
    } catch (const Error& error) {
      BlameArgument(signature, i, error);
    }
  }
  call.Enter();
  call.Invoke(arguments);
}

}  // namespace detail
}  // namespace hotjit
