#include "src/jit/compiler/libraries/torch/library.h"

#include <cstdio>

#include "cache/files.h"
#include "src/jit/compiler/frontend/missing_system_files.h"

namespace hotjit::compiler {
namespace {

class Torch : public Library {
 public:
  const LibraryNames& names() const override {
    static const LibraryNames kNames = {
        .title = "torch",
        .dialect = "torch",
        .header_prefixes = {"torch/", "ATen/", "c10/"},
        .missing_header_hint =
            "sources that use torch's headers need the entry point hotjit.torch.load_inline",
        .has_large_prelude = true,
        .prelude_parts = {"torch_python", "torch_all"},
        .umbrella_headers = {"torch/extension.h", "torch/torch.h", "torch/all.h", "torch/python.h"},
        .part_headers = {"torch/csrc/utils/pybind.h", "torch/script.h"},
        .standalone_headers = {"torch/csrc/stable/", "torch/headeronly/", "torch/csrc/inductor/"},
        .binding_functions = {"pybind11", "_ZN5torch", "3c106detail"},
        .entry_points = {"PyInit_"},
        .registrars = {"pybind11", "PyInit_", "TORCH_LIBRARY", "_ZN3c10"},
        .stream_getters = {"getCurrent"},
        .wheel_folders = {"-packages/torch/"},
        .namespaces = {"c10", "at", "torch"},
        .stand_ins = {"torch_accessors.cuh", "torch_math_types.cuh"},
        .namespace_declarations =
            "namespace c10 {}\n"
            "namespace at { using namespace c10; }\n"
            "namespace torch { using namespace at; }\n",
        .device_headers = {"torch/headeronly/cuda/",
                           "torch/headeronly/util/BFloat16",
                           "torch/headeronly/util/Float",
                           "torch/headeronly/util/Half",
                           "torch/headeronly/util/Load.h",
                           "torch/headeronly/util/MathConstants.h",
                           "torch/headeronly/util/NumericUtils.h",
                           "torch/headeronly/util/TypeSafeSignMath.h",
                           "torch/headeronly/util/bit_cast.h",
                           "torch/headeronly/util/complex",
                           "torch/headeronly/util/copysign.h",
                           "torch/headeronly/util/floating_point_utils.h",
                           "c10/util/BFloat16",
                           "c10/util/Float",
                           "c10/util/Half",
                           "c10/util/Load.h",
                           "c10/util/MathConstants.h",
                           "c10/util/TypeSafeSignMath.h",
                           "c10/util/bit_cast.h",
                           "c10/util/complex",
                           "c10/util/copysign.h",
                           "c10/util/floating_point_utils.h",
                           "c10/cuda/CUDAMathCompat.h",
                           "ATen/NumericUtils.h",
                           "ATen/ceil_div.h",
                           "ATen/cuda/AsmUtils.cuh",
                           "ATen/cuda/Atomic.cuh",
                           "ATen/cuda/DeviceUtils.cuh",
                           "ATen/cuda/NumericLimits.cuh",
                           "ATen/cuda/detail/KernelUtils.h",
                           "ATen/native/cuda/KernelUtils.cuh",
                           "ATen/native/cuda/block_reduce.cuh",
                           "THC/THCAtomics.cuh",
                           "THC/THCDeviceUtils.cuh"},
        .device_header_support = "torch_support.cuh",
        .host_checks = {"TORCH_CHECK", "TORCH_INTERNAL_ASSERT", "STD_TORCH_CHECK"},
        .overload_headers = {"torch/headeronly/util/BFloat16-math.h", "c10/util/BFloat16-math.h"},
        .renamed_classes = {"TensorAccessor"},
    };
    return kNames;
  }

  std::string WholeHeaderOf(std::string name) const override {
    for (const std::string_view part : {"_math.h", "_utils.h", "-inl.h"}) {
      if (name.ends_with(part) && !name.ends_with("point_utils.h"))
        return name.substr(0, name.size() - part.size()) + ".h";
    }
    return name;
  }

  void RequireHeaders(const Request& request, Report& report) const override {
    const bool defines_module = llvm::any_of(request.units, [](const Unit& unit) {
      return unit.has_implicit_headers && llvm::any_of(unit.parts, [](const NamedText& part) {
               return llvm::StringRef(part.text).contains("PYBIND11_MODULE");
             });
    });
    if (!defines_module) return;
    std::vector<std::string> folders = request.dialect.include_paths;
    folders.insert(folders.end(), {"/usr/include", "/usr/local/include"});
    for (const std::string& flag : request.cpp_flags.search_paths)
      folders.push_back(DirectoryOfSearchPath(flag));
    for (const std::string& folder : folders) {
      if (cache::StampOf(folder + "/Python.h")) return;
    }
    report.Fail({{},
                 std::string("a torch extension needs Python.h, which is missing; ") +
                     kInstallPythonHeaders});
  }

  // A miss costs only time, since the build then fails and is tried again with all parts.
  size_t CountNeededParts(const llvm::StringSet<>& words) const override {
    const auto has_any = [&](const Words& prefixes) {
      return llvm::any_of(words.keys(),
                          [&](llvm::StringRef word) { return HasAnyPrefix(word, prefixes); });
    };
    if (has_any({"torch::nn",
                 "torch::optim",
                 "torch::autograd",
                 "torch::jit",
                 "torch::data",
                 "torch::fft",
                 "torch::linalg",
                 "torch::special",
                 "torch::nested",
                 "torch::sparse",
                 "torch::serialize",
                 "torch::save",
                 "torch::load",
                 "torch::python",
                 "torch::cuda",
                 "torch::mps",
                 "torch::xpu",
                 "torch::profiler",
                 "torch::NoGradGuard",
                 "torch::AutoGradMode",
                 "torch::manual_seed",
                 "torch::get_num",
                 "torch::set_num",
                 "THPVariable",
                 "nn::"})) {
      return 2;
    }
    return has_any({"py::", "pybind11", "PYBIND11_", "PY_", "PyObject", "PyErr_", "PyGILState",
                    "Py_BEGIN", "HANDLE_TH_", "torch::wrap_pybind"})
               ? 1
               : 0;
  }

  // torch runs on GNU's runtime, whose calls Clang cannot emit. src/jit/linked has the bridge.
  std::vector<std::string> OpenMpArguments(const Job& job) const override {
    const std::string bridge = job.toolchain.linked_archive("gomp_bridge");
    // A library finds the runtime in the process, whichever torch has loaded.
    if (job.request.dialect.output != "program") return {bridge};
    const std::string folder = cache::ParentOf(job.request.dialect.libraries.at(0));
    for (const std::string& file : cache::ListDirectory(folder)) {
      if (file.starts_with("libgomp")) return {bridge, folder + "/" + file};
    }
    return {bridge, "-l:libgomp.so.1"};
  }

  void ReportSecondOpenMp(const std::string& function, const std::vector<std::string>& imports,
                          Report& report) const override {
    const std::string problem =
        "an OpenMP construct needs " + function + ", which hotjit cannot run on torch's threads";
    const bool uses_parallel_for = llvm::any_of(imports, [](const std::string& name) {
      return name.starts_with("_ZN2at18in_parallel_region");
    });
    if (uses_parallel_for) report.Fail({{}, problem + ", as at::parallel_for must"});
    const std::string consequence =
        problem + ". This module has threads of its own, and ignores torch.set_num_threads";
    std::fprintf(stderr, "hotjit: warning: %s\n", consequence.c_str());
    report.AddWarning({{}, consequence});
  }
};

}  // namespace

const Library& TorchLibrary() {
  static const Torch kLibrary;
  return kLibrary;
}

}  // namespace hotjit::compiler
