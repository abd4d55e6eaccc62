// The part of Arguments that lays out structs, vectors, spans and Accessors as the compiler did.
#include <hotjit/arguments.h>
#include <hotjit/fields.h>

#include <algorithm>
#include <cstring>

#include "python/src/arguments.h"
#include "python/src/scalars.h"

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

bool IsNumber(const Type& type) {
  return type.kind == Kind::kBool || type.kind == Kind::kInteger || type.kind == Kind::kReal;
}

// A block may be a CUtensorMap.
bool MayPointToOutput(const Type& type) {
  if (type.kind == Kind::kPointer || type.kind == Kind::kOpaque) return type.writable;
  return type.kind == Kind::kBlock || std::ranges::any_of(type.elements, MayPointToOutput);
}

std::string ListFields(const Record& record) {
  std::string names;
  for (const Field& field : record.fields) names += (names.empty() ? "" : ", ") + field.name;
  return names.empty() ? "it has no fields" : "its fields are " + names;
}

void RefuseUnknownField(const Record& record, nb::handle fields) {
  for (const nb::handle key : fields) {
    const std::string name = ToBytes(nb::str(key));
    if (PyUnicode_Check(key.ptr()) && std::ranges::count(record.fields, name, &Field::name) > 0)
      continue;
    throw Error(Error::Kind::kType, "there is no field '" + name + "'; " + ListFields(record));
  }
}

// A dict or a tuple. None if `object` gives no fields.
nb::object FieldsOf(const Type& type, nb::handle object) {
  if (PyDict_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr()))
    return nb::borrow(object);
  nb::object named = Libraries().attr("fields_of")(object);
  // A vector's names say nothing, so any named tuple will do for one.
  const bool is_sequence = PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
  if (is_sequence && (named.is_none() || type.kind == Kind::kLanes))
    return Own(PySequence_Tuple(object.ptr()));
  const bool stands_for_x = type.kind == Kind::kLanes && PyNumber_Check(object.ptr()) != 0 &&
                            Producer::Of(object) == nullptr;
  return stands_for_x ? nb::make_tuple(object) : std::move(named);
}

void StoreInitial(const Type& type, const Field& field, char* bytes) {
  if (field.bit_width != 0)
    return StoreField(type, field, LoadField(type, {}, field.initial.data()), bytes);
  field.initial.copy(bytes + field.bit_offset / 8, field.initial.size());
}

}  // namespace

void Arguments::ConvertBytes(const Type& type, nb::handle object, HotjitValue& slot) {
  if (ConvertObject(type, object, slot)) return;
  slot.pointer = call_.NewBytes(type.record->size, type.record->alignment);
  Fill(type, object, static_cast<char*>(slot.pointer));
}

void Arguments::Fill(const Type& type, nb::handle object, char* bytes) {
  if (type.kind == Kind::kArray) return FillArray(type, object, bytes);
  HotjitValue& slot = *call_.NewValues(1);
  if (type.kind == Kind::kSpan || type.kind == Kind::kAccessor) {
    slot.pointer = bytes;
    ConvertTensor(type, object, slot);
  } else if (ConvertObject(type, object, slot)) {
    std::memcpy(bytes, slot.pointer, type.record->size);
  } else if (type.kind == Kind::kBlock) {
    CopyBuffer(type, object, bytes);
  } else {
    FillStruct(type, object, bytes);
  }
}

void Arguments::CopyBuffer(const Type& type, nb::handle object, char* bytes) {
  if (PyObject_CheckBuffer(object.ptr()) == 0) Refuse(type, object);
  const nb::object given = Own(PyBytes_FromObject(object.ptr()));
  const Py_ssize_t size = PyBytes_GET_SIZE(given.ptr());
  if (size != type.record->size) {
    throw Error(Error::Kind::kValue, "expected " + std::to_string(type.record->size) +
                                         " bytes, got " + std::to_string(size));
  }
  if (effects_ != nullptr && MayPointToOutput(type))
    NoteObstacle("bytes that may point to an output");
  std::memcpy(bytes, PyBytes_AS_STRING(given.ptr()), size);
}

void Arguments::FillArray(const Type& type, nb::handle object, char* bytes) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) Refuse(type, object);
  const nb::object items = Own(PySequence_Tuple(object.ptr()));
  const Py_ssize_t size = PyTuple_GET_SIZE(items.ptr());
  if (size != type.length) {
    throw Error(Error::Kind::kValue,
                "expected " + std::to_string(type.length) + " items, got " + std::to_string(size));
  }
  const int64_t stride = SizeOf(type.elements[0]);
  for (Py_ssize_t i = 0; i < size; ++i) {
    Within([&] { return "item " + std::to_string(i) + ": "; },
           [&] {
             FillField(type.elements[0], {}, PyTuple_GET_ITEM(items.ptr(), i), bytes + i * stride);
           });
  }
}

void Arguments::FillStruct(const Type& type, nb::handle object, char* bytes) {
  const Record& record = *type.record;
  const nb::object given = FieldsOf(type, object);
  if (given.is_none()) {
    // An array's bytes would pass for a struct of any other types.
    if (type.kind == Kind::kLanes || Producer::Of(object) != nullptr) Refuse(type, object);
    return CopyBuffer(type, object, bytes);
  }
  const bool is_named = PyDict_Check(given.ptr());
  const size_t count = nb::len(given);
  if (!is_named && count > record.fields.size()) {
    throw Error(Error::Kind::kValue, "expected " + std::to_string(record.fields.size()) +
                                         " items, got " + std::to_string(count) + "; " +
                                         ListFields(record));
  }
  size_t used = 0;
  for (size_t i = 0; i < record.fields.size(); ++i) {
    const Field& field = record.fields[i];
    const nb::object value =
        is_named ? FindInDict(given, field.name.c_str())
                 : nb::borrow(i < count ? PyTuple_GET_ITEM(given.ptr(), i) : nullptr);
    if (value) {
      ++used;
      Within([&] { return "field '" + field.name + "': "; },
             [&] { FillField(type.elements[i], field, value, bytes); });
    } else if (!field.initial.empty()) {
      StoreInitial(type.elements[i], field, bytes);
    } else {
      if (is_named) RefuseUnknownField(record, given);
      throw Error(is_named ? Error::Kind::kType : Error::Kind::kValue,
                  "field '" + field.name + "' is missing; " + ListFields(record));
    }
  }
  if (used != count) RefuseUnknownField(record, given);
}

void Arguments::FillField(const Type& type, const Field& field, nb::handle object, char* bytes) {
  // Another thread may change a dict or a list while the call runs.
  if (!IsNumber(type)) kept_.push_back(nb::borrow(object));
  if (type.is_bytes() || type.kind == Kind::kArray)
    return Fill(type, object, bytes + field.bit_offset / 8);
  if (type.kind == Kind::kPointer || type.kind == Kind::kOpaque) {
    HotjitValue* address = call_.NewValues(1);
    pointer_fields_ =
        call_.New(PointerField{address, bytes + field.bit_offset / 8, pointer_fields_});
    return ConvertAs(type, object, *address);
  }
  HotjitValue value{};
  ConvertAs(type, object, value);
  StoreField(type, field, value, bytes);
}

}  // namespace hotjit::python
