execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# A domain of its own keeps our exception translator away from other nanobind extensions.
nanobind_add_module(_core NB_DOMAIN hotjit NOMINSIZE NB_SUPPRESS_WARNINGS src/arguments.cc src/cache.cc src/caller.cc src/errors.cc
                    src/function.cc src/gil.cc src/module.cc src/numpy_array.cc src/producer.cc src/results.cc src/tensor_object.cc)
target_sources(_core PRIVATE src/batch.cc src/options.cc)
target_include_directories(_core PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(_core PRIVATE hotjit::hotjit Python::NumPy)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
install(TARGETS _core LIBRARY DESTINATION .)
