// hotjit._core: the C++ API as the package sees it.
#include <hotjit/jit_module.h>
#include <hotjit/log.h>
#include <hotjit/machine.h>
#include <nanobind/stl/optional.h>

#include "python/src/batch.h"
#include "python/src/build_info.h"
#include "python/src/cache.h"
#include "python/src/errors.h"
#include "python/src/function.h"
#include "python/src/gil.h"
#include "python/src/log_relay.h"
#include "python/src/objects.h"
#include "python/src/operators/bindings.h"
#include "python/src/options.h"
#include "python/src/scalars.h"
#include "python/src/templates.h"
#include "python/src/tensor_object.h"
#include "python/src/trials.h"

namespace hotjit::python {
namespace {

template <auto kWork>
auto BuildWithoutGil(const nb::dict& values) {
  const CompileOptions options = ToOptions(values);
  const LogRelay relay;
  const WithoutGil released;
  return kWork(options);
}

const Instance* Instantiate(const JitModule& self, const nb::str& name,
                            const List<nb::str>& macros) {
  const Variant variant = {ToBytes(name), ToStrings(macros)};
  const LogRelay relay;
  const WithoutGil released;
  return &self.Instantiate(variant, CheckSignals);
}

nb::list BuildVariants(const JitModule& self, const nb::list& wanted, bool show_progress) {
  std::vector<Variant> variants;
  for (const nb::handle variant : wanted)
    variants.push_back({ToBytes(variant[0]), ToStrings(variant[1])});
  const std::vector<std::optional<CompileError>> errors = [&] {
    const LogRelay relay;
    const WithoutGil released;
    return self.BuildVariants(variants, {show_progress, nullptr, CheckSignals});
  }();
  nb::list list;
  for (const std::optional<CompileError>& error : errors)
    list.append(error ? ToException(*error) : nb::none());
  return list;
}

void SaveModule(const JitModule& self, const nb::str& file, const nb::str& annotation) {
  const std::string path = ToBytes(file);
  const std::string text = ToBytes(annotation);
  const LogRelay relay;
  const WithoutGil released;
  self.Save(path, text);
}

template <class Work>
auto WithFileWithoutGil(const nb::dict& values, const nb::str& file, Work work) {
  const CompileOptions options = ToOptions(values);
  const std::string path = ToBytes(file);
  const LogRelay relay;
  const WithoutGil released;
  return work(options, path);
}

void DefineModule(nb::module_& module) {
  nb::class_<Instance>(module, "Instance")
      .def_ro("info", &Instance::info)
      .def_prop_ro(
          "export", [](const Instance& self) { return self.function; }, nb::rv_policy::reference);
  nb::class_<JitModule>(module, "JitModule")
      .def_prop_ro("info", &JitModule::info)
      .def("fingerprint", [](const JitModule& self) { return ToStr(self.fingerprint()); })
      .def(
          "find",
          [](const JitModule& self, const nb::str& name) { return &self.GetExport(ToBytes(name)); },
          nb::rv_policy::reference)
      .def("instantiate", Instantiate, nb::rv_policy::reference)
      .def("build_variants", BuildVariants,
           nb::sig("def build_variants(self, variants: list[tuple[str, list[str]]], show_progress: "
                   "bool, /) -> list[Exception | None]"))
      .def("templates",
           [](const JitModule& self) {
             List<Template> templates;
             for (const Template& each : self.templates())
               templates.append(nb::cast(&each, nb::rv_policy::reference));
             return templates;
           })
      .def("find_choice",
           [](const JitModule& self, const nb::str& question) {
             const std::optional<std::string> choice = self.FindChoice(ToBytes(question));
             return choice ? std::optional(ToStr(*choice)) : std::nullopt;
           })
      .def("keep_choice",
           [](const JitModule& self, const nb::str& question, const nb::str& choice) {
             const LogRelay relay;
             self.KeepChoice(ToBytes(question), ToBytes(choice));
           })
      .def("save", SaveModule)
      .def("annotation", [](const JitModule& self) { return ToStr(self.annotation()); })
      .def("left_out",
           [](const JitModule& self) {
             nb::typed<nb::dict, nb::str, nb::str> reasons;
             for (const auto& [name, reason] : self.left_out())
               reasons[ToStr(name)] = ToPrintable(reason);
             return reasons;
           })
      .def("is_helper",
           [](const JitModule& self, const nb::str& name) { return self.is_helper(ToBytes(name)); })
      .def("names", [](const JitModule& self) { return ToList(self.names()); });
  module.def("color_for_stderr",
             [](const nb::str& text) { return ToStr(ColorForStderr(ToBytes(text))); });
  module.def("compile", BuildWithoutGil<&JitModule::Compile>);
  module.def("build", BuildWithoutGil<&JitModule::Build>);
  module.def("build_file",
             [](const nb::dict& values, const nb::str& file, const List<nb::str>& names) {
               std::vector<Variant> variants;
               for (std::string& name : ToStrings(names)) variants.push_back({std::move(name)});
               return WithFileWithoutGil(
                   values, file, [&](const CompileOptions& options, const std::string& path) {
                     return JitModule::BuildFile(options, path, variants);
                   });
             });
  module.def("load_file", [](const nb::dict& values, const nb::str& file) {
    return WithFileWithoutGil(values, file,
                              [](const CompileOptions& here, const std::string& path) {
                                return JitModule::Load(path, here);
                              });
  });
}

void DefineMachine(nb::module_& module) {
  nb::class_<ToolkitInfo>(module, "ToolkitInfo")
      .def_prop_ro("targets", [](const ToolkitInfo& self) { return ToList(self.targets); })
      .def_prop_ro("problem", Text(&ToolkitInfo::problem))
      .def_prop_ro("root", Text(&ToolkitInfo::root))
      .def_prop_ro("version", Text(&ToolkitInfo::version))
      .def_prop_ro("compiler", Text(&ToolkitInfo::compiler))
      .def_prop_ro("runtime", Text(&ToolkitInfo::runtime))
      .def_prop_ro("runtime_header", Text(&ToolkitInfo::runtime_header))
      .def_prop_ro("assembler", Text(&ToolkitInfo::assembler))
      .def_prop_ro("math", Text(&ToolkitInfo::math))
      .def_prop_ro("include_directories",
                   [](const ToolkitInfo& self) { return ToList(self.include_directories); })
      .def_prop_ro("library_directories",
                   [](const ToolkitInfo& self) { return ToList(self.library_directories); });
  nb::class_<NvccOption>(module, "NvccOption")
      .def_prop_ro("name", Text(&NvccOption::name))
      .def_prop_ro("value", Text(&NvccOption::value))
      .def_ro("takes_next_word", &NvccOption::takes_next_word);
  module.def("read_nvcc_option", [](const nb::str& word) { return ReadNvccOption(ToBytes(word)); });
  module.def("describe_toolkit", [](const nb::str& backend, const List<nb::str>& directories) {
    return DescribeToolkit(ToBytes(backend), ToStrings(directories));
  });
  module.def("find_cuda_toolkit", [](const List<nb::str>& directories) {
    return FindToolkit("cuda", ToStrings(directories));
  });
  module.def("find_sysroot", [](const List<nb::str>& directories) {
    return ToStr(FindSysroot(ToStrings(directories)));
  });
  module.def("is_switched_on",
             [](const nb::str& variable) { return IsSwitchedOn(ToBytes(variable)); });
  module.def("describe_remote", [] { return ToStr(DescribeRemote()); });
}

void DefineStreams(nb::module_& module) {
  // A guard must end on the thread that made it, and the garbage collector may run on any thread.
  // So Python calls `close`, and the destructor does nothing.
  struct OpenGuard {
    StreamGuard* guard;
  };
  nb::class_<OpenGuard>(module, "StreamGuard")
      .def("__init__",
           [](OpenGuard* self, uintptr_t stream, const nb::str& device) {
             new (self) OpenGuard{
                 new StreamGuard(reinterpret_cast<void*>(stream), ParseDevice(ToBytes(device)))};
           })
      .def("close", [](OpenGuard& self) { delete std::exchange(self.guard, nullptr); });
  module.def(
      "stream_address",
      [](nb::handle stream) { return reinterpret_cast<uintptr_t>(ToStream(stream)); },
      nb::arg("stream").none());
  module.def("current_gpu", [] { return ToStr(ToString(CurrentGpu())); });
  module.def("current_stream", [](const nb::str& name) {
    const DLDevice device = ParseDevice(ToBytes(name));
    return reinterpret_cast<uintptr_t>(
        TVMFFIEnvGetCurrentStream(device.device_type, device.device_id));
  });
}

}  // namespace
}  // namespace hotjit::python

NB_MODULE(_core, module) {
  namespace python = hotjit::python;
  // Modules and their functions are meant to outlive the interpreter.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const std::exception&) {
      python::RaiseCurrentException();
    }
  });
  python::DefineBatch(module);
  python::DefineBuildInfo(module);
  python::DefineCache(module);
  python::DefineErrors(module);
  python::DefineFunctionTypes(module);
  python::DefineMachine(module);
  python::DefineModule(module);
  python::DefineObjectType(module);
  python::DefineOperators(module);
  python::DefineOptions(module);
  python::DefineStreams(module);
  python::DefineTemplateTypes(module);
  python::DefineTensorType(module);
  python::DefineTrials(module);
}
