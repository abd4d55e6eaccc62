#include "python/src/objects.h"

#include <hotjit/error.h>

#include <algorithm>

#include "python/src/gil.h"
#include "python/src/growing_list.h"

namespace hotjit::python {
namespace {

struct Object {
  Tensor handle;
  const Type* type;  // of the result that it was
  const Library* library;
};

struct KnownClass {
  const Library* library;
  std::string name;
  bool releases_gil;
  nb::object type;
};

// Both are set as the package is imported, and neither is ever released.
nb::handle class_factory;
PyTypeObject* object_type = nullptr;

nb::handle ClassFor(const Export& maker, const std::string& name, bool releases_gil) {
  static auto* const kClasses = new GrowingTable<KnownClass>;
  GrowingList<KnownClass>& alike = kClasses->ListFor(reinterpret_cast<uintptr_t>(maker.library));
  const auto is_wanted = [&](const KnownClass& each) {
    return each.library == maker.library && each.releases_gil == releases_gil && each.name == name;
  };
  if (const KnownClass* known = alike.Find(is_wanted)) return known->type;
  const Methods& methods = MethodsOf(maker, name);
  nb::list bound;
  for (const Export& method : methods.bound)
    bound.append(nb::cast(&method, nb::rv_policy::reference));
  nb::dict left_out;
  for (const auto& [method, reason] : methods.left_out)
    left_out[ToStr(method)] = ToPrintable(reason);
  nb::object made =
      CallPython(class_factory, ToPrintable(name), bound, left_out, nb::bool_(releases_gil));
  alike.Add({maker.library, name, releases_gil, std::move(made)});
  // Another thread may have been first, and all objects must have the same class.
  return alike.Find(is_wanted)->type;
}

}  // namespace

void DefineObjectType(nb::module_& module) {
  const nb::class_<Object> type(module, "Object", "Owns a C++ object.");
  object_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.def(
      "set_class_factory", [](nb::callable factory) { class_factory = factory.release(); },
      "`factory` takes a class's name, its methods, why others are left out, and whether they "
      "release the GIL.");
  module.def("as_method", [](const nb::callable& function) {
    return Own(PyInstanceMethod_New(function.ptr()));
  });
}

nb::object ObjectToPython(const Type& type, const HotjitValue& value, const Export& maker,
                          bool releases_gil) {
  if (value.pointer == nullptr) return nb::none();
  nb::object object = nb::inst_alloc(ClassFor(maker, type.record->name, releases_gil));
  new (nb::inst_ptr<Object>(object))
      Object{Tensor(static_cast<HotjitTensorObject*>(value.pointer)), &type, maker.library};
  nb::inst_mark_ready(object);
  return object;
}

bool ReadObject(const Type& type, nb::handle object, const Export& taker, HotjitValue& slot) {
  if (PyObject_TypeCheck(object.ptr(), object_type) == 0 || !nb::inst_ready(object)) return false;
  const Object& held = *nb::inst_ptr<Object>(object);
  const Record& wanted = *type.record;
  const Record& whole = *held.type->record;
  const auto refuse = [&](const std::string& actual) {
    throw Error(Error::Kind::kType, "expected a " + wanted.name + ", got " + actual);
  };
  const Record* part = &whole;
  auto* address = static_cast<char*>(held.handle.data_ptr());
  if (whole.name != wanted.name) {
    if (std::ranges::count(whole.fields, wanted.name, &Field::name) != 1) refuse("a " + whole.name);
    const auto base = std::ranges::find(whole.fields, wanted.name, &Field::name);
    part = &*held.type->elements[base - whole.fields.begin()].record;
    address += base->bit_offset / 8;
  }
  // Within one library, a file that sees more of what the class points to has another hash.
  if (held.library != taker.library && part->layout_hash != wanted.layout_hash)
    refuse("one from a module in which that class has other members");
  if (type.writable && !held.type->writable) refuse("a const one");
  slot.pointer = address;
  if (type.kind != Type::Kind::kSharedObject) return true;
  if (held.type->kind != type.kind)
    refuse("one that cannot be shared, since it came in a std::unique_ptr");
  slot.size = reinterpret_cast<intptr_t>(held.handle.object()->owner);
  return true;
}

}  // namespace hotjit::python
