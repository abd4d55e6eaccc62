// The fields of the public option structs. Python's conversion, serialisation and the test of the
// key all work from these lists.
#ifndef HOTJIT_JIT_REQUEST_OPTION_FIELDS_H_
#define HOTJIT_JIT_REQUEST_OPTION_FIELDS_H_

#include <hotjit/compile_options.h>

#include "src/support/fields.h"

namespace hotjit {

HOTJIT_FIELDS(Dialect, name, identity, include_paths, macros, libraries, has_implicit_headers,
              main_headers, epilogue, output, targets, is_saved, stands_in)

HOTJIT_FIELDS(CompileOptions, cpp_sources, cuda_sources, files, name, functions, infer_functions,
              extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, build_directory,
              backend, arch, device_compiler, follow_stream, verbose, dialect, package_directories,
              check_interrupt, lazy_kernels, check_bounds, prebuilt)

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_OPTION_FIELDS_H_
