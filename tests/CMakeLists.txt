find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising the tests takes far longer than running them.
if(NOT HOTJIT_FUZZ)
  add_compile_options(-O0)
endif()

# The internals are hidden in libhotjit, so their tests link the object files.
add_executable(internal_tests cpp/cache_test.cc cpp/capacity_test.cc cpp/property_test.cc
               cpp/directives_test.cc cpp/key_test.cc cpp/request_test.cc cpp/tiers_test.cc
               $<TARGET_OBJECTS:hotjit_runtime> $<TARGET_OBJECTS:hotjit_jit>)
hotjit_compile_by_folder(internal_tests)
target_link_libraries(internal_tests PRIVATE hotjit_protocol GTest::gmock GTest::gtest_main)
gtest_discover_tests(internal_tests DISCOVERY_MODE PRE_TEST)

add_executable(api_tests cpp/batch_test.cc cpp/jit_module_test.cc cpp/stream_test.cc
               cpp/tensor_test.cc)
hotjit_compile_by_folder(api_tests)
target_include_directories(api_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(api_tests PRIVATE hotjit::hotjit GTest::gmock GTest::gtest_main)
set(test_cache "HOTJIT_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
gtest_discover_tests(api_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "${test_cache}")

if(TARGET hotjit_compiler)
  add_executable(compiler_tests cpp/compiler/cutlass_patches_test.cc cpp/compiler/directives_test.cc
                 cpp/compiler/logs_test.cc cpp/compiler/nvrtc_heap_test.cc cpp/compiler/slice_test.cc
                 $<TARGET_OBJECTS:hotjit_runtime> $<TARGET_OBJECTS:hotjit_jit>)
  hotjit_compile_by_folder(compiler_tests)
  target_link_libraries(compiler_tests PRIVATE hotjit_compiler GTest::gmock GTest::gtest_main)
  # Like libhotjit, it finds the headers from the folder above its own.
  set_target_properties(compiler_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/tests")
  add_dependencies(compiler_tests hotjit-compiler)
  gtest_discover_tests(compiler_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "${test_cache}")
endif()

add_test(NAME embedding_example COMMAND embedding)
set_tests_properties(embedding_example PROPERTIES ENVIRONMENT "${test_cache};PATH="
                     PASS_REGULAR_EXPRESSION "1 \\+ 2 = 3\n3 \\* 10 = 30\n")

add_subdirectory(fuzz)

# pytest builds these itself. They are here so that clang-tidy knows how they compile.
add_library(recording_runtime OBJECT support/recording_runtime.cc)
add_library(broken_locks OBJECT support/broken_locks.cc)
target_compile_definitions(broken_locks PRIVATE LOCK_ERRNO=0)
