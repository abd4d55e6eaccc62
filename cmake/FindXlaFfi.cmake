# Finds XLA's C interface for foreign functions, which the jaxlib wheel carries, and sets
# XLA_FFI_INCLUDE_DIR.

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import importlib.util as u; print(u.find_spec('jaxlib').submodule_search_locations[0])"
  OUTPUT_VARIABLE jaxlib_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

# An isolated build's packages are gone by the next build.
if(XLA_FFI_INCLUDE_DIR AND NOT EXISTS "${XLA_FFI_INCLUDE_DIR}")
  unset(XLA_FFI_INCLUDE_DIR CACHE)
endif()
find_path(XLA_FFI_INCLUDE_DIR xla/ffi/api/c_api.h HINTS "${jaxlib_package}/include")
if(NOT XLA_FFI_INCLUDE_DIR)
  message(FATAL_ERROR "hotjit's Python package needs XLA's c_api.h to build. Run "
                      "`pip install jaxlib`, or set XLA_FFI_INCLUDE_DIR.")
endif()
