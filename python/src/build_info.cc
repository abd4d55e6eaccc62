#include "python/src/build_info.h"

#include <hotjit/build_info.h>
#include <hotjit/machine.h>
#include <nanobind/stl/optional.h>

#include <memory>

namespace hotjit::python {
namespace {

// Its code is read from the module's entry only when it is asked for.
struct KernelView : KernelInfo {
  std::shared_ptr<const BuildInfo> module;
};

List<KernelView> ListKernels(const BuildInfo& info, const std::vector<KernelInfo>& kernels) {
  const auto module = std::make_shared<const BuildInfo>(info);
  List<KernelView> views;
  for (const KernelInfo& kernel : kernels) views.append(nb::cast(KernelView{kernel, module}));
  return views;
}

std::optional<nb::str> PtxOf(const KernelView& kernel) {
  const std::string text = kernel.module->ptx(kernel);
  return text.empty() ? std::nullopt : std::optional(ToPrintable(text));
}

std::optional<nb::str> SassOf(const KernelView& view) {
  const KernelInfo kernel = view.module->compiled(view);
  if (!kernel.arch.starts_with("sm_")) return std::nullopt;
  const std::string cubin = view.module->device_code(kernel.arch, kernel.source);
  const nb::object disassemble = nb::module_::import_("hotjit._disassembly").attr("disassemble");
  return nb::str(disassemble(nb::bytes(cubin.data(), cubin.size()), ToStr(kernel.symbol),
                             ToStr(FindToolkit("cuda", {}).root)));
}

auto TextOrNone(std::string BuildInfo::* member) {
  return [member](const BuildInfo& self) {
    return (self.*member).empty() ? std::nullopt : std::optional(ToStr(self.*member));
  };
}

}  // namespace

void DefineBuildInfo(nb::module_& module) {
  nb::class_<KernelView>(module, "KernelInfo")
      .def_prop_ro("name", Text<KernelView>(&KernelInfo::name))
      .def_prop_ro("symbol", Text<KernelView>(&KernelInfo::symbol))
      .def_ro("registers", &KernelInfo::registers)
      .def_ro("shared_bytes", &KernelInfo::shared_bytes)
      .def_ro("spill_bytes", &KernelInfo::spill_bytes)
      .def_ro("local_bytes", &KernelInfo::local_bytes)
      .def_prop_ro("arch", Text<KernelView>(&KernelInfo::arch))
      .def_prop_ro("ptx", PtxOf)
      .def_prop_ro("sass", SassOf)
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "KernelInfo(name={0.name!r}, arch={0.arch!r}, registers={0.registers}, "
                   "shared_bytes={0.shared_bytes}, spill_bytes={0.spill_bytes}, "
                   "local_bytes={0.local_bytes})")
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
      .def_prop_ro("kernels", [](const BuildInfo& self) { return ListKernels(self, self.kernels); })
      .def(
          "kernels_for",
          [](const BuildInfo& self, const nb::str& arch) {
            return ListKernels(self, self.kernels_for(ToBytes(arch)));
          },
          nb::arg("arch"))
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

}  // namespace hotjit::python
