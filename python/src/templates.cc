#include "python/src/templates.h"

#include <cxxabi.h>
#include <hotjit/templates.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "python/src/function.h"
#include "python/src/gil.h"
#include "python/src/growing_list.h"

namespace hotjit::python {
namespace {

using From = Deduction::From;

// Both are set as the package is imported, and neither is ever released.
nb::handle dtype_attribute;
nb::handle rank_attribute;

// A Deduction, with the place of its argument in a call.
struct Probe {
  size_t given;
  From from;
  std::vector<Step> path;
};

// All that the choice of an instantiation depends on. Making one allocates nothing.
class Traits {
 public:
  Traits() = default;
  Traits(const Traits&) = delete;
  Traits(Traits&& other) noexcept
      : items_(other.items_), count_(std::exchange(other.count_, 0)), hash_(other.hash_) {}
  ~Traits() {
    for (size_t i = 0; i < count_; ++i) Py_XDECREF(items_[i].value);
  }

  void Add(uint64_t word, nb::handle value = {}) {
    if (count_ == items_.size()) return Spoil();
    items_[count_++] = {word, value.inc_ref().ptr()};
    hash_ = (hash_ ^ word) * 0x9E3779B97F4A7C15;
  }
  // 1 and 1.0 are equal, as are 0.0 and -0.0, and they do not name the same instantiation.
  void AddValue(nb::handle value) {
    const Py_hash_t hash = PyFloat_CheckExact(value.ptr())
                               ? std::bit_cast<Py_hash_t>(PyFloat_AS_DOUBLE(value.ptr()))
                               : PyObject_Hash(value.ptr());
    if (hash == -1) {
      PyErr_Clear();
      return Spoil();
    }
    Add(hash ^ reinterpret_cast<uintptr_t>(Py_TYPE(value.ptr())), value);
  }
  // The package must then be asked.
  void Spoil() { is_whole_ = false; }

  bool is_whole() const { return is_whole_; }
  uint64_t hash() const { return hash_; }
  bool Equals(const Traits& other) const {
    if (hash_ != other.hash_ || count_ != other.count_) return false;
    for (size_t i = 0; i < count_; ++i) {
      const auto [word, value] = items_[i];
      PyObject* other_value = other.items_[i].value;
      if (word != other.items_[i].word) return false;
      if (value != other_value && (value == nullptr || other_value == nullptr ||
                                   !nb::handle(value).equal(nb::handle(other_value))))
        return false;
    }
    return true;
  }

 private:
  struct Item {
    uint64_t word;
    PyObject* value;
  };

  std::array<Item, 32> items_;
  size_t count_ = 0;
  uint64_t hash_ = 0;
  bool is_whole_ = true;
};

struct Chosen {
  Traits traits;
  nb::object function;
};

// The calls that have this many positional arguments and these keywords.
struct Form {
  size_t positional;
  nb::object names;
  std::vector<std::vector<Probe>> probes = {};  // for each parameter that is deduced, tensors first
  std::vector<size_t> template_arguments = {};
  std::vector<size_t> other_keywords = {};
  nb::object other_names = {};  // null if there are none
  std::unique_ptr<GrowingTable<Chosen>> chosen = std::make_unique<GrowingTable<Chosen>>();
};

struct TemplateObject {
  Callable callable;
  const Template* description;
  std::vector<nb::object> keywords;  // of the function's parameters
  std::vector<nb::object> template_keywords;
  nb::object choose;  // takes a tuple and a dict of arguments, and returns a Function
  GrowingList<Form> forms = {};
};

// Null where the path leads nowhere.
nb::object Follow(nb::handle argument, const std::vector<Step>& path) {
  nb::object value = nb::borrow(argument);
  for (const auto& [name, index] : path) {
    if (!name.empty() && !PyDict_CheckExact(value.ptr()) && !PyTuple_CheckExact(value.ptr())) {
      if (nb::object fields = Libraries().attr("fields_of")(value); !fields.is_none())
        value = std::move(fields);
    }
    if (PyDict_Check(value.ptr())) {
      value = FindInDict(value, name.c_str());
    } else if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) {
      value = FindInListOrTuple(value, index);
    } else {
      return {};
    }
    if (!value) return {};
  }
  return value;
}

// The low bits of a word say whose numbering it has. Those of a type's address are zero.
constexpr uint64_t kFromDLPack = 1;
constexpr uint64_t kFromTorch = 2;

// Returns whether it was a tensor, after which no other probe of its parameter matters.
bool AddTrait(From from, nb::handle value, Traits& traits) {
  const Producer* producer = value && from != From::kNumber ? Producer::Of(value) : nullptr;
  if (producer == nullptr) {
    const nb::handle type = value && from == From::kNumber ? value.type() : nb::handle();
    traits.Add(reinterpret_cast<uintptr_t>(type.ptr()), type);
    return false;
  }
  if (const std::optional<TorchType>& torch = producer->torch()) {
    if (const auto number =
            from == From::kRank ? torch->RankOf(value) : torch->DTypeNumberOf(value)) {
      traits.Add(*number << 2 | kFromTorch);
      return true;
    }
  }
  // Only NumPy's arrays are quicker to read than to ask.
  if (!producer->is_numpy()) {
    const nb::handle name = from == From::kRank ? rank_attribute : dtype_attribute;
    if (const nb::object known = nb::steal(PyObject_GetAttr(value.ptr(), name.ptr()))) {
      traits.AddValue(known);
      return true;
    }
    PyErr_Clear();
  }
  BorrowedTensor tensor;
  try {
    producer->Borrow(value, tensor);
    const uint64_t trait =
        from == From::kRank ? tensor.view.ndim : std::bit_cast<uint32_t>(tensor.view.dtype);
    traits.Add(trait << 2 | kFromDLPack);
  } catch (const std::exception&) {
    traits.Spoil();
  }
  return true;
}

Form MakeForm(const TemplateObject& self, size_t positional, nb::handle names) {
  Form form = {positional, nb::borrow(names)};
  const auto index_in = [](const std::vector<nb::object>& list, nb::handle name) {
    return static_cast<size_t>(
        std::ranges::find_if(list, [&](const nb::object& each) { return each.equal(name); }) -
        list.begin());
  };
  std::map<size_t, size_t> given_at;
  for (size_t i = 0; i < positional; ++i) given_at[i] = i;
  std::vector<bool> is_named(self.template_keywords.size());
  nb::list other_names;
  for (size_t i = 0; names && i < nb::len(names); ++i) {
    const nb::handle name = PyTuple_GET_ITEM(names.ptr(), i);
    if (const size_t parameter = index_in(self.template_keywords, name);
        parameter < is_named.size()) {
      is_named[parameter] = true;
      form.template_arguments.push_back(positional + i);
    } else {
      given_at[index_in(self.keywords, name)] = positional + i;
      form.other_keywords.push_back(positional + i);
      other_names.append(name);
    }
  }
  if (!form.other_keywords.empty()) form.other_names = nb::tuple(other_names);
  form.probes.resize(is_named.size());
  for (const auto& [from, parameter, argument, path] : self.description->deductions) {
    if (!is_named[parameter] && given_at.contains(argument))
      form.probes[parameter].push_back({given_at[argument], from, path});
  }
  std::erase_if(form.probes, [](const std::vector<Probe>& probes) { return probes.empty(); });
  for (std::vector<Probe>& probes : form.probes) std::ranges::stable_sort(probes, {}, &Probe::from);
  return form;
}

// A call with ** brings a new tuple each time, of strings that are mostly the same objects.
bool AreSameObjects(PyObject* names, PyObject* others) {
  if (names == others) return true;
  if (names == nullptr || others == nullptr || PyTuple_GET_SIZE(names) != PyTuple_GET_SIZE(others))
    return false;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); ++i) {
    if (PyTuple_GET_ITEM(names, i) != PyTuple_GET_ITEM(others, i)) return false;
  }
  return true;
}

const Form& FormOf(TemplateObject& self, size_t positional, PyObject* names) {
  const auto is_same = [&](const Form& form) {
    return form.positional == positional && AreSameObjects(form.names.ptr(), names);
  };
  const auto is_equal = [&](const Form& form) {
    return form.positional == positional && form.names && names != nullptr &&
           form.names.equal(nb::handle(names));
  };
  if (const Form* form = self.forms.Find(is_same)) return *form;
  if (const Form* form = self.forms.Find(is_equal)) return *form;
  return self.forms.Add(MakeForm(self, positional, names));
}

nb::object ChooseFunction(const TemplateObject& self, const Form& form, PyObject* const* given) {
  Traits traits;
  for (const std::vector<Probe>& probes : form.probes) {
    for (const auto& [index, from, path] : probes) {
      if (path.empty() ? AddTrait(from, given[index], traits)
                       : AddTrait(from, Follow(given[index], path), traits))
        break;
    }
  }
  for (const size_t index : form.template_arguments) traits.AddValue(given[index]);
  GrowingList<Chosen>& alike = form.chosen->ListFor(traits.hash());
  const auto fits = [&](const Chosen& each) { return each.traits.Equals(traits); };
  if (const Chosen* known = traits.is_whole() ? alike.Find(fits) : nullptr) return known->function;
  nb::list positional;
  for (size_t i = 0; i < form.positional; ++i) positional.append(nb::handle(given[i]));
  const nb::dict keywords;
  for (size_t i = 0; form.names && i < nb::len(form.names); ++i)
    keywords[form.names[i]] = nb::handle(given[form.positional + i]);
  nb::object function = CallPython(self.choose, nb::tuple(positional), keywords);
  if (traits.is_whole()) alike.Add({std::move(traits), function});
  return function;
}

PyObject* InvokeTemplate(TemplateObject& self, const LaunchConfig* launch, PyObject* const* given,
                         size_t positional, PyObject* names) try {
  const Form& form = FormOf(self, positional, names);
  const nb::object chosen = ChooseFunction(self, form, given);
  const Function& function = *nb::inst_ptr<Function>(chosen);
  if (form.other_keywords.empty() || form.template_arguments.empty())
    return Invoke(function, launch, given, positional, form.other_names.ptr());
  std::vector<PyObject*> others;
  others.reserve(positional + form.other_keywords.size());
  others.assign(given, given + positional);
  for (const size_t index : form.other_keywords) others.push_back(given[index]);
  return Invoke(function, launch, others.data(), positional, form.other_names.ptr());
} catch (const abi::__forced_unwind&) {
  SleepForever();
} catch (...) {
  RaiseCurrentException();
  return nullptr;
}

void InitializeTemplate(TemplateObject* self, const Template& description,
                        const List<nb::str>& keywords, const List<nb::str>& template_keywords,
                        const nb::str& doc, nb::callable choose, nb::object module) {
  new (self)
      TemplateObject{{description.name, ToBytes(doc), description.is_kernel, std::move(module)},
                     &description,
                     {},
                     {},
                     std::move(choose)};
  FillDefinitions<TemplateObject, InvokeTemplate>(self->callable);
  for (const nb::handle name : keywords) self->keywords.push_back(nb::borrow(name));
  for (const nb::handle name : template_keywords)
    self->template_keywords.push_back(nb::borrow(name));
}

void DefineDescriptions(nb::module_& module) {
  nb::class_<TemplateParameter>(module, "TemplateParameter")
      .def_ro("name", &TemplateParameter::name)
      .def_ro("is_type", &TemplateParameter::is_type)
      .def_ro("is_pack", &TemplateParameter::is_pack)
      .def_ro("has_default", &TemplateParameter::has_default)
      .def_ro("default_value", &TemplateParameter::default_value)
      .def_ro("value_type", &TemplateParameter::value_type)
      .def_ro("needs_cast", &TemplateParameter::needs_cast);
  nb::class_<Deduction>(module, "Deduction")
      .def_prop_ro("is_from_rank", [](const Deduction& self) { return self.from == From::kRank; })
      .def_prop_ro("is_from_number",
                   [](const Deduction& self) { return self.from == From::kNumber; })
      .def_ro("parameter", &Deduction::parameter)
      .def_ro("argument", &Deduction::argument)
      .def(
          "follow",
          [](const Deduction& self, nb::handle argument) {
            nb::object value = Follow(argument, self.path);
            return value ? value : nb::none();
          },
          nb::arg().none());
  nb::class_<Template>(module, "TemplateInfo")
      .def_ro("name", &Template::name)
      .def_ro("is_exported", &Template::is_exported)
      .def_ro("is_kernel", &Template::is_kernel)
      .def_prop_ro("place", [](const Template& self) { return ToPrintable(self.place); })
      .def_prop_ro("declaration",
                   [](const Template& self) { return ToPrintable(self.declaration); })
      .def_prop_ro("arguments", [](const Template& self) { return ListParameters(self.arguments); })
      .def_prop_ro("types", [](const Template& self) { return ListTypes(self.arguments); })
      .def_ro("result", &Template::result)
      .def_ro("parameters", &Template::parameters)
      .def_ro("deductions", &Template::deductions)
      .def("spell", [](const Template& self, const std::string& dtype) {
        return SpellElementType(ParseDType(dtype), self.language);
      });
}

}  // namespace

void DefineTemplateTypes(nb::module_& module) {
  dtype_attribute = Interned("dtype").release();
  rank_attribute = Interned("ndim").release();
  DefineDescriptions(module);
  module.def("is_dtype", [](const nb::str& name) {
    try {
      return ParseDType(ToBytes(name)).bits != 0;
    } catch (const Error&) {
      return false;
    }
  });
  DefineCallable<TemplateObject>(module, "Template").def("__init__", InitializeTemplate);
}

}  // namespace hotjit::python
