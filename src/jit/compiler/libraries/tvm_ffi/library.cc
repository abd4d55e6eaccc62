#include "src/jit/compiler/libraries/tvm_ffi/library.h"

namespace hotjit::compiler {
namespace {

class TvmFfi : public Library {
 public:
  const LibraryNames& names() const override {
    static const LibraryNames kNames = {
        .title = "TVM FFI",
        .dialect = "tvm_ffi",
        .header_prefixes = {"tvm/ffi/"},
        .missing_header_hint =
            "sources that use TVM FFI's headers need the entry point hotjit.tvm_ffi.load_inline. "
            "tvm::ffi::Tensor and TVM_FFI_ICHECK work here without the include",
        .error_functions = {"3tvm3ffi5Error", "3tvm3ffi8ErrorObj", "ErrorObjFromStd",
                            "ErrorBuilder", "TypeIndexToTypeKey"},
        .binding_functions = {"3tvm3ffi6detail", "3tvm3ffi7details"},
        .entry_points = {"__tvm_ffi_"},
        .registrars = {"__tvm_ffi_", "_ZN3tvm3ffi"},
        .stream_getters = {"TVMFFIEnvGetStream"},
        .host_macros = {"TVM_FFI_"},
    };
    return kNames;
  }
};

}  // namespace

const Library& TvmFfiLibrary() {
  static const TvmFfi kLibrary;
  return kLibrary;
}

}  // namespace hotjit::compiler
