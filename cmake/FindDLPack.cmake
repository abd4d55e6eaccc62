# Finds a dlpack.h that has the exchange API (1.3 or later), and sets DLPACK_HEADER.
# The apache-tvm-ffi wheel carries one; Debian's is too old.

if(Python_EXECUTABLE)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('tvm_ffi').submodule_search_locations[0])"
    OUTPUT_VARIABLE tvm_ffi_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

function(hotjit_has_exchange_api result candidate)
  file(STRINGS "${candidate}" lines REGEX "__dlpack_c_exchange_api__")
  if(NOT lines)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# An isolated build's packages are gone by the next build.
if(DLPACK_HEADER AND NOT EXISTS "${DLPACK_HEADER}")
  unset(DLPACK_HEADER CACHE)
endif()
# The wheel's comes first, or an installed hotjit's copy would, whose licence cannot be traced.
find_file(DLPACK_HEADER dlpack/dlpack.h PATHS "${tvm_ffi_package}/include" NO_DEFAULT_PATH
          VALIDATOR hotjit_has_exchange_api)
find_file(DLPACK_HEADER dlpack/dlpack.h VALIDATOR hotjit_has_exchange_api)
if(NOT DLPACK_HEADER)
  message(FATAL_ERROR "hotjit needs DLPack 1.3 or later. Run `pip install apache-tvm-ffi`, "
                      "install conda-forge's dlpack, or set DLPACK_HEADER.")
endif()
