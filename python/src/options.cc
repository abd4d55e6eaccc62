#include "python/src/options.h"

#include "python/src/gil.h"
#include "python/src/log_relay.h"

namespace hotjit::python {
namespace {

Dialect ToDialect(nb::handle values) {
  return {ToBytes(values["name"]),
          ToBytes(values["identity"]),
          ToStrings(values["include_paths"]),
          ToStrings(values["macros"]),
          ToStrings(values["libraries"]),
          nb::cast<bool>(values["has_implicit_headers"]),
          ToStrings(values["main_headers"]),
          ToBytes(values["epilogue"]),
          ToBytes(values["output"]),
          ToStrings(values["targets"])};
}

}  // namespace

CompileOptions ToOptions(const nb::dict& values) {
  const auto strings = [&](const char* name) { return ToStrings(values[name]); };
  CompileOptions options;
  options.cpp_sources = strings("cpp_sources");
  options.cuda_sources = strings("cuda_sources");
  options.files = strings("files");
  options.name = ToBytes(values["name"]);
  options.functions = strings("functions");
  options.infer_functions = nb::cast<bool>(values["infer_functions"]);
  options.extra_cflags = strings("extra_cflags");
  options.extra_cuda_cflags = strings("extra_cuda_cflags");
  options.extra_ldflags = strings("extra_ldflags");
  options.extra_include_paths = strings("extra_include_paths");
  options.build_directory = ToBytes(values["build_directory"]);
  options.backend = ToBytes(values["backend"]);
  options.arch = strings("arch");
  options.device_compiler = ToBytes(values["device_compiler"]);
  options.follow_stream = nb::cast<bool>(values["follow_stream"]);
  options.verbose = nb::cast<bool>(values["verbose"]);
  if (values.contains("dialect")) options.dialect = ToDialect(values["dialect"]);
  options.package_directories = strings("package_directories");
  options.check_interrupt = CheckSignals;
  return options;
}

void CheckSignals() {
  const WithGil gil;
  LogRelay::Deliver();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace hotjit::python
