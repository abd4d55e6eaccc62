#include "python/src/results.h"

#include <hotjit/fields.h>

#include "python/src/objects.h"

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

// Out of line, so that an ordinary result does not pay for its frame.
[[gnu::noinline]] nb::object BytesToPython(const Type& type, const char* bytes,
                                           const ResultContext& context);

nb::object FieldToPython(const Type& type, const Field& field, const char* bytes,
                         const ResultContext& context) {
  if (type.is_bytes() || type.kind == Kind::kArray)
    return BytesToPython(type, bytes + field.bit_offset / 8, context);
  return ResultToPython(type, LoadField(type, field, bytes), context);
}

nb::object BytesToPython(const Type& type, const char* bytes, const ResultContext& context) {
  if (type.kind == Kind::kBlock) return nb::bytes(bytes, type.record->size);
  if (type.kind == Kind::kArray) {
    nb::list items;
    const int64_t stride = SizeOf(type.elements[0]);
    for (int64_t i = 0; i < type.length; ++i)
      items.append(FieldToPython(type.elements[0], {}, bytes + i * stride, context));
    return items;
  }
  nb::dict fields;
  for (size_t i = 0; i < type.elements.size(); ++i) {
    const Field& field = type.record->fields[i];
    fields[ToStr(field.name)] = FieldToPython(type.elements[i], field, bytes, context);
  }
  return type.kind == Kind::kLanes ? nb::object(nb::tuple(fields.values())) : nb::object(fields);
}

}  // namespace

nb::object ResultToPython(const Type& type, const HotjitValue& value,
                          const ResultContext& context) {
  const auto item = [&](int64_t index) {
    return ResultToPython(type.element(index),
                          static_cast<const HotjitValue*>(value.pointer)[index], context);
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
      return context.caller.ToPython(Tensor(static_cast<HotjitTensorObject*>(value.pointer)),
                                     context.stream);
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
    case Kind::kStruct:
    case Kind::kLanes:
    case Kind::kBlock:
      return BytesToPython(type, static_cast<const char*>(value.pointer), context);
    case Kind::kUniqueObject:
    case Kind::kSharedObject:
      return ObjectToPython(type, value, context.target, context.caller.releases_gil());
    case Kind::kVoid:
    // The compiler binds none of the rest as a result.
    case Kind::kDLTensor:
    case Kind::kSpan:
    case Kind::kAccessor:
    case Kind::kCallback:
    case Kind::kObject:
    case Kind::kObjectPointer:
    case Kind::kPointer:
      break;
  }
  return nb::none();
}

}  // namespace hotjit::python
