#include "python/src/results.h"

namespace hotjit::python {

nb::object ResultToPython(const Type& type, const HotjitValue& value, const Call& call,
                          const PythonCaller& caller) {
  using Kind = Type::Kind;
  const auto item = [&](int64_t index) {
    return ResultToPython(type.element(index),
                          static_cast<const HotjitValue*>(value.pointer)[index], call, caller);
  };
  switch (type.kind) {
    case Kind::kBool:
      return nb::bool_(value.integer != 0);
    case Kind::kInteger:
      return Own(type.dtype.code == kDLUInt ? PyLong_FromUnsignedLongLong(value.integer)
                                            : PyLong_FromLongLong(value.integer));
    case Kind::kReal:
      return Own(PyFloat_FromDouble(value.real));
    case Kind::kTensor:
      return caller.ToPython(Tensor(static_cast<HotjitTensorObject*>(value.pointer)),
                             call.stream());
    case Kind::kOpaque:
      return nb::module_::import_("ctypes").attr("c_void_p")(
          reinterpret_cast<uintptr_t>(value.pointer));
    case Kind::kStream:
      return nb::int_(reinterpret_cast<uintptr_t>(value.pointer));
    case Kind::kCString:
    case Kind::kString:
      if (value.pointer == nullptr) return nb::none();
      return ToStr({static_cast<const char*>(value.pointer), static_cast<size_t>(value.size)});
    case Kind::kDataType:
      return ToStr(ToString(value.dtype));
    case Kind::kDevice:
      return ToStr(ToString(value.device));
    case Kind::kOptional:
      return value.size == 0 ? nb::none() : item(0);
    case Kind::kVector:
    case Kind::kArray:
    case Kind::kTuple: {
      nb::list items;
      for (int64_t i = 0; i < value.size; ++i) items.append(item(i));
      return type.kind == Kind::kTuple ? nb::object(nb::tuple(items)) : nb::object(items);
    }
    case Kind::kVoid:
    case Kind::kDLTensor:  // the compiler binds neither of these two as a result
    case Kind::kPointer:
      break;
  }
  return nb::none();
}

}  // namespace hotjit::python
