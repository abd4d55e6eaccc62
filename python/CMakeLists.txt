execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_package(XlaFfi REQUIRED)

# A domain of its own keeps our exception translator away from other nanobind extensions.
nanobind_add_module(_core NB_DOMAIN hotjit FREE_THREADED NOMINSIZE NB_SUPPRESS_WARNINGS
  src/arguments.cc src/batch.cc src/build_info.cc src/cache.cc src/callback.cc src/caller.cc
  src/errors.cc src/function.cc src/gil.cc src/launch.cc src/log_relay.cc src/module.cc
  src/numpy_array.cc src/objects.cc src/options.cc src/producer.cc src/results.cc
  src/scalars.cc  src/shared_tensor.cc src/struct_arguments.cc src/templates.cc src/tensor_object.cc
  src/torch.cc src/trials.cc src/warnings.cc
  src/operators/bindings.cc src/operators/operand.cc src/operators/shapes.cc src/operators/target.cc
  src/operators/target_memo.cc src/operators/torch_entries.cc src/operators/torch_operator.cc
  src/operators/torch_shim.cc src/operators/torch_stack.cc src/operators/torch_tensors.cc
  src/operators/write_watch.cc src/operators/xla_handler.cc src/operators/xla_memory.cc)
hotjit_compile_by_folder(_core)
# nanobind allows its own files to be one unit too. Its library's name depends on the Python.
get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind")
set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      EXPORT_COMPILE_COMMANDS OFF)  # or clang-tidy would take the unit for ours
target_include_directories(_core SYSTEM PRIVATE "${XLA_FFI_INCLUDE_DIR}")
target_include_directories(_core PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(_core PRIVATE hotjit::hotjit Python::NumPy)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
# A call passes through small functions in many files. Inlining across them saves about a tenth.
get_filename_component(compiler_directory "${CMAKE_CXX_COMPILER}" DIRECTORY)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND EXISTS "${compiler_directory}/ld.lld"
   AND CMAKE_BUILD_TYPE MATCHES "Rel")
  target_compile_options(_core PRIVATE -flto)
  target_link_options(_core PRIVATE -flto "--ld-path=${compiler_directory}/ld.lld")
endif()
install(TARGETS _core LIBRARY DESTINATION .)

# The types come from the bindings. Where one cannot be deduced, give it with nb::typed or nb::sig.
nanobind_add_stub(_core_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core>
                  DEPENDS _core)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/_core.pyi" DESTINATION .)
