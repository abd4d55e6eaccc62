// hotjit._core: the C++ API as the package sees it.
#include <hotjit/jit_module.h>
#include <hotjit/log.h>
#include <hotjit/machine.h>
#include <nanobind/stl/optional.h>

#include "python/src/arguments.h"
#include "python/src/batch.h"
#include "python/src/cache.h"
#include "python/src/errors.h"
#include "python/src/function.h"
#include "python/src/gil.h"
#include "python/src/log_relay.h"
#include "python/src/options.h"
#include "python/src/tensor_object.h"

namespace hotjit::python {
namespace {

template <auto kWork>
auto BuildWithoutGil(const nb::dict& values) {
  const CompileOptions options = ToOptions(values);
  const LogRelay relay;
  const WithoutGil released;
  return kWork(options);
}

template <class Class>
auto Text(std::string Class::* member) {
  return [member](const Class& self) { return ToStr(self.*member); };
}

auto TextOrNone(std::string BuildInfo::* member) {
  return [member](const BuildInfo& self) {
    return (self.*member).empty() ? std::nullopt : std::optional(ToStr(self.*member));
  };
}

void DefineBuildInfo(nb::module_& module) {
  nb::class_<KernelInfo>(module, "KernelInfo")
      .def_prop_ro("name", Text(&KernelInfo::name))
      .def_prop_ro("symbol", Text(&KernelInfo::symbol))
      .def_ro("registers", &KernelInfo::registers)
      .def_ro("shared_bytes", &KernelInfo::shared_bytes)
      .def_ro("spill_bytes", &KernelInfo::spill_bytes)
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "KernelInfo(name={0.name!r}, registers={0.registers}, "
                   "shared_bytes={0.shared_bytes}, spill_bytes={0.spill_bytes})")
            .format(self);
      });
  nb::class_<BuildInfo>(module, "BuildInfo",
                        "Where a module is in the cache, and how it got there.")
      .def_prop_ro("key", Text(&BuildInfo::key))
      .def_prop_ro("path", Text(&BuildInfo::path))
      .def_ro("cache_hit", &BuildInfo::cache_hit)
      .def_prop_ro("miss_reason", TextOrNone(&BuildInfo::miss_reason))
      .def_ro("seconds", &BuildInfo::seconds)
      .def_prop_ro("device_compiler", TextOrNone(&BuildInfo::device_compiler))
      .def_prop_ro("fallback_reason", TextOrNone(&BuildInfo::fallback_reason))
      .def_prop_ro("stream_mode", Text(&BuildInfo::stream_mode))
      .def_prop_ro("log", [](const BuildInfo& self) { return ToPrintable(self.log); })
      .def_prop_ro("reused", [](const BuildInfo& self) { return ToList(self.reused); })
      .def_ro("is_lazy", &BuildInfo::is_lazy)
      .def_prop_ro("headers", [](const BuildInfo& self) { return ToList(self.headers); })
      .def_prop_ro("kernels",
                   [](const BuildInfo& self) {
                     List<KernelInfo> kernels;
                     for (const KernelInfo& kernel : self.kernels)
                       kernels.append(nb::cast(kernel, nb::rv_policy::copy));
                     return kernels;
                   })
      .def(
          "device_code",
          [](const BuildInfo& self, const nb::str& arch, size_t source) {
            const std::string code = self.device_code(ToBytes(arch), source);
            return nb::bytes(code.data(), code.size());
          },
          nb::arg("arch"), nb::arg("source") = 0)
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "BuildInfo(key={0.key!r}, cache_hit={0.cache_hit}, seconds={0.seconds:.4f}, "
                   "path={0.path!r})")
            .format(self);
      });
}

void DefineModule(nb::module_& module) {
  nb::class_<JitModule>(module, "JitModule")
      .def_prop_ro("info", &JitModule::info)
      .def(
          "find",
          [](const JitModule& self, const nb::str& name) { return &self.GetExport(ToBytes(name)); },
          nb::rv_policy::reference)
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
  python::DefineOptions(module);
  python::DefineStreams(module);
  python::DefineTensorType(module);
}
