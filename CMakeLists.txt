cmake_minimum_required(VERSION 3.25)
project(hotjit VERSION 0.1.0 LANGUAGES CXX)

option(HOTJIT_BUILD_PYTHON "Build the Python extension" OFF)
option(HOTJIT_BUILD_TESTS "Build the C++ tests and examples" OFF)
option(HOTJIT_SANITIZE "Build with ASan and UBSan" OFF)
option(HOTJIT_FUZZ "Link the fuzzers, with HOTJIT_SANITIZE and HOTJIT_BUILD_TESTS" OFF)
set(HOTJIT_PREBUILT_STAGE "" CACHE PATH "Take hotjit-compiler from another build's stage folder")
set(HOTJIT_PREBUILT_CORE "" CACHE PATH "Build only the extension, and package it with this install")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wno-deprecated-declarations -ffunction-sections -fdata-sections)
if(HOTJIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(HOTJIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

if(HOTJIT_BUILD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
else()
  find_package(Python COMPONENTS Interpreter)
endif()
include(Licenses)

function(hotjit_add_extension)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
  add_subdirectory(python)
  hotjit_export_only(_core extension.map)
  hotjit_install_extension_licenses()
endfunction()

function(hotjit_export_only target map)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/${map}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/${map}")
endfunction()

# Only the extension differs between Pythons, so their wheels share one build of the rest.
if(HOTJIT_PREBUILT_CORE)
  find_package(hotjit ${PROJECT_VERSION} EXACT REQUIRED PATHS "${HOTJIT_PREBUILT_CORE}" NO_DEFAULT_PATH)
  install(DIRECTORY "${HOTJIT_PREBUILT_CORE}/" DESTINATION . USE_SOURCE_PERMISSIONS)
  hotjit_add_extension()
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
include(Dependencies)

# libhotjit finds the compiler and the headers relative to itself, so the build tree has a folder
# that is laid out like an installation.
set(HOTJIT_STAGE "${PROJECT_BINARY_DIR}/stage")
file(MAKE_DIRECTORY "${HOTJIT_STAGE}/include" "${HOTJIT_STAGE}/lib/hotjit")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/hotjit" "${HOTJIT_STAGE}/include/hotjit" SYMBOLIC)
configure_file("${DLPACK_HEADER}" "${HOTJIT_STAGE}/include/dlpack/dlpack.h" COPYONLY)
file(COPY "${CLANG_RESOURCE_HEADERS}" DESTINATION "${HOTJIT_STAGE}/lib/hotjit"
     REGEX "/(altivec|vecintrin|arm_(mve|cde|sme|sve)|opencl-c|riscv_|hexagon_|hvx_|velintrin|las?s?xintrin|ppc_wrappers|zos_wrappers)[^/]*$" EXCLUDE)
configure_file("${OPENMP_HEADER}" "${HOTJIT_STAGE}/lib/hotjit/include/omp.h" COPYONLY)
get_filename_component(openmp_name "${OPENMP_RUNTIME}" NAME)
configure_file("${OPENMP_RUNTIME}" "${HOTJIT_STAGE}/lib/hotjit/${openmp_name}" COPYONLY)

# What the project's own code compiles against.
add_library(hotjit_internal INTERFACE)
target_include_directories(hotjit_internal INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(hotjit_internal SYSTEM INTERFACE "${HOTJIT_STAGE}/include")
target_link_libraries(hotjit_internal INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(cache)
add_subdirectory(src/runtime)
add_subdirectory(src/jit)

add_library(hotjit SHARED src/runtime/older_libstdcxx.cc
            $<TARGET_OBJECTS:hotjit_runtime> $<TARGET_OBJECTS:hotjit_jit>)
add_library(hotjit::hotjit ALIAS hotjit)
if(TARGET hotjit-compiler)
  add_dependencies(hotjit hotjit-compiler)
  # LD_LIBRARY_PATH may name a conda environment, whose libstdc++ is older than LLVM needs.
  if(IS_ABSOLUTE "${LIBSTDCXX_ARCHIVE}")
    target_link_options(hotjit-compiler PRIVATE -static-libstdc++)
  endif()
endif()
target_link_libraries(hotjit PRIVATE hotjit_protocol)
target_include_directories(hotjit PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                           "$<INSTALL_INTERFACE:include>")
target_include_directories(hotjit SYSTEM PUBLIC "$<BUILD_INTERFACE:${HOTJIT_STAGE}/include>")
target_compile_features(hotjit INTERFACE cxx_std_17)
# libtvm_ffi exports two of our C names: -Bsymbolic-functions keeps our own calls ours.
target_link_options(hotjit PRIVATE LINKER:-Bsymbolic-functions,--gc-sections,-z,nodelete,-z,now
                    $<$<NOT:$<BOOL:${HOTJIT_SANITIZE}>>:LINKER:-z,defs>)
hotjit_export_only(hotjit exports.map)
set_target_properties(hotjit PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/lib"
                      INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS hotjit EXPORT hotjit LIBRARY DESTINATION lib)
install(EXPORT hotjit FILE hotjit-config.cmake NAMESPACE hotjit:: DESTINATION lib/cmake/hotjit)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(hotjit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/hotjit-config-version.cmake" DESTINATION lib/cmake/hotjit)
install(DIRECTORY include/hotjit "${HOTJIT_STAGE}/include/dlpack" DESTINATION include)
install(DIRECTORY "${HOTJIT_STAGE}/lib/hotjit" DESTINATION lib)
if(NOT HOTJIT_PREBUILT_STAGE)
  hotjit_install_core_licenses()
endif()

if(HOTJIT_BUILD_PYTHON)
  hotjit_add_extension()
endif()
if(HOTJIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
