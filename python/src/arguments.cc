#include "python/src/arguments.h"

#include <hotjit/arguments.h>

#include <cstring>

#include "python/src/callback.h"
#include "python/src/objects.h"
#include "python/src/scalars.h"
#include "python/src/shared_tensor.h"

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

// The commonest argument, without a call into Python.
bool ReadSmallInteger(PyObject* object, int64_t& value) {
  if (!PyLong_CheckExact(object)) return false;
  const auto* number = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  if (PyUnstable_Long_IsCompact(number) == 0) return false;
  value = PyUnstable_Long_CompactValue(number);
#else
  const int64_t signed_digits = Py_SIZE(object);
  if (signed_digits < -1 || signed_digits > 1) return false;
  value = signed_digits == 0 ? 0 : signed_digits * number->ob_digit[0];
#endif
  return true;
}

// The `stream` argument of __dlpack__. On CUDA, the array API standard forbids 0 as ambiguous, and
// uses 1 for the default stream.
nb::object SpellStream(void* stream, DLDevice device) {
  return nb::int_(
      stream == nullptr && device.device_type != kDLROCM ? 1 : reinterpret_cast<uintptr_t>(stream));
}

}  // namespace

template <class Work>
void Arguments::Blaming(size_t index, Work work) {
  try {
    work();
  } catch (const Error& error) {
    BlameArgument(call_.target().signature, index, error);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    // torch puts a C++ stack trace after the first line.
    const std::string message = ToBytes(nb::str(error.value()));
    BlameArgument(call_.target().signature, index,
                  Error(error.matches(PyExc_TypeError) ? Error::Kind::kType : Error::Kind::kValue,
                        std::string(Py_TYPE(error.value().ptr())->tp_name) + ": " +
                            message.substr(0, message.find('\n'))));
  }
}

void Arguments::Convert(size_t index, nb::handle object, HotjitValue& slot) {
  index_ = index;
  const Type& type = call_.target().signature.parameters[index].type;
  // The commonest arguments are spared the switch of ConvertAs.
  Blaming(index, [&] {
    if (type.kind == Kind::kInteger && ReadSmallInteger(object.ptr(), slot.integer)) {
      CheckedInteger(type, slot.integer);
    } else if (type.kind == Kind::kTensor ||
               (type.kind == Kind::kPointer && !type.record && !object.is_none())) {
      ConvertTensor(type, object, slot);
    } else {
      ConvertAs(type, object, slot);
    }
  });
}

void Arguments::ConvertResultOf(size_t index, const Type& type, nb::handle object,
                                HotjitValue& slot) {
  index_ = index;
  Blaming(index, [&] {
    Within([] { return std::string("its result: "); }, [&] { ConvertAs(type, object, slot); });
  });
}

void Arguments::ConvertAs(const Type& type, nb::handle object, HotjitValue& slot) {
  switch (type.kind) {
    case Kind::kVoid:
      break;
    case Kind::kBool:
      slot.integer = ToBool(type, object) ? 1 : 0;
      break;
    case Kind::kInteger:
      slot.integer = ToInteger(type, object);
      break;
    case Kind::kReal:
      slot.real = ToReal(type, object);
      break;
    case Kind::kPointer:
      if (!object.is_none()) ConvertPointer(type, object, slot);
      break;
    case Kind::kTensor:
    case Kind::kDLTensor:
      ConvertTensor(type, object, slot);
      break;
    case Kind::kOpaque:
      if (!object.is_none()) ConvertOpaque(type, object, slot);
      break;
    case Kind::kStream:
      if (!object.is_none()) slot.pointer = ToStream(object);
      break;
    case Kind::kCString:
      if (!object.is_none()) ConvertString(type, object, slot);
      break;
    case Kind::kString:
      ConvertString(type, object, slot);
      break;
    case Kind::kDataType:
      slot.dtype = ParseDType(NameOf(type, object, "dtype_name"));
      break;
    case Kind::kDevice:
      slot.device = ParseDevice(NameOf(type, object, "device_name"));
      break;
    case Kind::kOptional:
      if (!object.is_none())
        ConvertAs(type.elements[0], object, *HotjitStoreList(call_.handle(), &slot, 1));
      break;
    case Kind::kVector:
    case Kind::kArray:
    case Kind::kTuple:
      ConvertSequence(type, object, slot);
      break;
    case Kind::kStruct:
    case Kind::kLanes:
    case Kind::kBlock:
    case Kind::kSpan:
    case Kind::kAccessor:
      ConvertBytes(type, object, slot);
      break;
    case Kind::kCallback:
      if (object.is_none()) break;
      if (PyCallable_Check(object.ptr()) == 0) Refuse(type, object);
      callbacks_ = call_.New(
          LentCallback{LendCallback({call_, caller_, index_, type, object}, slot), callbacks_});
      break;
    case Kind::kObject:
    case Kind::kObjectPointer:
    case Kind::kUniqueObject:
    case Kind::kSharedObject:
      if (!ConvertObject(type, object, slot) && (type.kind == Kind::kObject || !object.is_none()))
        Refuse(type, object);
      break;
  }
}

void Arguments::ConvertString(const Type& type, nb::handle object, HotjitValue& slot) {
  Py_ssize_t size = 0;
  const char* text = nullptr;
  if (PyUnicode_Check(object.ptr())) {
    text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
    if (text == nullptr) {
      PyErr_Clear();
      object = kept_.emplace_back(
          Own(PyUnicode_AsEncodedString(object.ptr(), "utf-8", "surrogateescape")));
    }
  }
  if (text == nullptr) {
    if (!PyBytes_Check(object.ptr())) Refuse(type, object);
    text = PyBytes_AS_STRING(object.ptr());
    size = PyBytes_GET_SIZE(object.ptr());
  }
  if (type.kind == Kind::kCString && std::memchr(text, 0, size) != nullptr) {
    throw Error(Error::Kind::kValue,
                "expected a string with no NUL in it, got one that would be cut short");
  }
  slot.pointer = const_cast<char*>(text);
  slot.size = size;
}

void Arguments::ConvertSequence(const Type& type, nb::handle object, HotjitValue& slot) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) Refuse(type, object);
  // Another thread may change a list while the call runs.
  const nb::handle items = kept_.emplace_back(Own(PySequence_Tuple(object.ptr())));
  const Py_ssize_t size = PyTuple_GET_SIZE(items.ptr());
  const int64_t expected = type.kind == Kind::kArray ? type.length : std::ssize(type.elements);
  if (type.kind != Kind::kVector && size != expected) {
    throw Error(Error::Kind::kValue,
                "expected " + std::to_string(expected) + " items, got " + std::to_string(size));
  }
  HotjitValue* values = HotjitStoreList(call_.handle(), &slot, size);
  for (Py_ssize_t i = 0; i < size; ++i) {
    Within([&] { return "item " + std::to_string(i) + ": "; },
           [&] { ConvertAs(type.element(i), PyTuple_GET_ITEM(items.ptr(), i), values[i]); });
  }
}

void Arguments::ConvertOpaque(const Type& type, nb::handle object, HotjitValue& slot) {
  if (!PyLong_CheckExact(object.ptr()) && Producer::Of(object) != nullptr &&
      !nb::hasattr(object, "__cuda_stream__")) {
    return ConvertTensor(type, object, slot);
  }
  const std::optional<void*> address = ToAddress(object);
  if (!address) Refuse(type, object);
  slot.pointer = *address;
  if (effects_ != nullptr && type.writable && *address != nullptr &&
      !nb::hasattr(object, "__cuda_stream__"))
    NoteObstacle("a bare address");
}

void Arguments::NoteObstacle(const char* what) {
  effects_->obstacle =
      "argument '" + call_.target().signature.parameters[index_].name + "' is or holds " + what;
}

bool Arguments::ConvertObject(const Type& type, nb::handle object, HotjitValue& slot) {
  if (type.record->name.empty() || !ReadObject(type, object, call_.target(), slot)) return false;
  if (effects_ != nullptr && type.writable) NoteObstacle("a C++ object");
  return true;
}

void Arguments::ConvertPointer(const Type& type, nb::handle object, HotjitValue& slot) {
  if (type.record && Producer::Of(object) == nullptr) {
    if (ConvertObject(type, object, slot)) return;
    if (!type.elements.empty()) return ConvertBytes(type.elements[0], object, slot);
  }
  ConvertTensor(type, object, slot);
}

void Arguments::ConvertTensor(const Type& type, nb::handle object, HotjitValue& slot) {
  const Producer* producer = Producer::Of(object);
  if (producer == nullptr) Refuse(type, object);
  const auto see = [&](DLDevice device) {
    call_.SeeTensor(device);
    caller_.SeeTensor(*producer, object, device);
  };
  if (const std::optional<DLDevice> device = producer->DeviceIfStreamIsNeeded(object)) {
    see(*device);
    deferred_.push_back({index_, &type, producer, object, *device, &slot});
    return;
  }
  BorrowedTensor tensor;
  producer->Borrow(object, tensor);
  see(tensor.view.device);
  Store(type, object, tensor, slot);
  if (producer->torch()) torch_.Add(call_, *producer->torch(), object, type, slot);
}

void Arguments::SeeGpuPointer(DLDevice device) {
  // Any GPU, and the host, can reach managed and pinned memory.
  if (device.device_type != kDLCUDA && device.device_type != kDLROCM) return;
  if (!pointer_gpu_) pointer_gpu_ = device;
  if (!other_pointer_gpu_ && device != *pointer_gpu_) other_pointer_gpu_ = device;
}

void Arguments::Store(const Type& type, nb::handle object, const BorrowedTensor& tensor,
                      HotjitValue& slot) {
  if (tensor.view.data == nullptr) CheckHasData(tensor.view);
  if (effects_ != nullptr) {
    effects_->has_gpu_tensor |= GpuTypeOf(tensor.view.device).has_value();
    if (MayWriteTensor(type) && !tensor.is_read_only())
      effects_->written.emplace_back(index_, Tensor::View(tensor.view));
  }
  if (type.kind == Kind::kTensor || type.kind == Kind::kDLTensor) {
    lent_ = call_.New(Lent{Lend(object, tensor), tensor.view.ndim, lent_});
    slot.pointer = lent_->tensor;
    return;
  }
  if (type.is_bytes()) {
    StoreView(type, tensor.view, tensor.is_read_only(), static_cast<char*>(slot.pointer));
  } else {
    slot.pointer = CheckedPointer(type, tensor.view, tensor.is_read_only());
  }
  if (tensor.view.device.device_type != kDLCPU && type.kind != Kind::kOpaque)
    SeeGpuPointer(tensor.view.device);
  if (tensor.owner.defined()) call_.Keep(tensor.owner);
}

Arguments::~Arguments() {
  for (const LentCallback* lent = callbacks_; lent != nullptr; lent = lent->next)
    EndCallback(*lent->callback);
  for (const Lent* lent = lent_; lent != nullptr; lent = lent->next)
    GiveBack(lent->tensor, lent->ndim);
}

void Arguments::PinKeptTensors() {
  for (const Lent* lent = lent_; lent != nullptr; lent = lent->next) {
    if (__atomic_load_n(&lent->tensor->references, __ATOMIC_RELAXED) > 1) PinStorage(*lent->tensor);
  }
}

void Arguments::FinishTensorsAndFields() {
  for (const Deferred& argument : deferred_) {
    index_ = argument.index;
    Blaming(argument.index, [&] {
      // A tensor on another GPU than the call's gets that GPU's entry in the table.
      const DLDevice device = argument.device;
      void* stream =
          TVMFFIEnvGetCurrentStream(GpuTypeOf(device).value_or(kDLCUDA), device.device_id);
      BorrowedTensor tensor;
      argument.producer->Borrow(argument.object, tensor, SpellStream(stream, device));
      Within([&] { return argument.place; },
             [&] { Store(*argument.type, argument.object, tensor, *argument.slot); });
    });
  }
  for (const PointerField* field = pointer_fields_; field != nullptr; field = field->next)
    std::memcpy(field->bytes, static_cast<const void*>(&field->value->pointer), sizeof(void*));
}

}  // namespace hotjit::python
