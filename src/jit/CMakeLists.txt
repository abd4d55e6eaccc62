# Shared by libhotjit and the compiler process.
add_library(hotjit_protocol STATIC protocol.cc)
target_link_libraries(hotjit_protocol PUBLIC hotjit_cache PRIVATE nlohmann_json::nlohmann_json)

add_library(hotjit_jit OBJECT
  artifact.cc build_info.cc cache.cc capacity.cc colors.cc compile_error.cc compiler_pool.cc
  compiler_process.cc foreign_entry.cc jit_module.cc limits.cc main_header.cc module_source.cc
  progress.cc request.cc terminal.cc
  batch/batch.cc batch/dispatch.cc batch/order.cc batch/user_files.cc batch/worker.cc
  flags/flags.cc flags/gpu_choice.cc flags/hipcc_flags.cc flags/nvcc_flags.cc flags/nvcc_targets.cc
  flags/nvcc_warnings.cc flags/targets.cc
  loading/torch_hip_runtime.cc loading/user_libraries.cc
  toolkits/binary_identity.cc toolkits/cuda_toolkit.cc toolkits/machine.cc
  toolkits/rocm_toolkit.cc toolkits/toolchain.cc)
target_link_libraries(hotjit_jit PUBLIC hotjit_protocol)
target_compile_definitions(hotjit_jit PRIVATE "HOTJIT_PLATFORM=\"${CMAKE_SYSTEM_PROCESSOR}\"")

if(HOTJIT_PREBUILT_STAGE)
  foreach(part libexec lib/hotjit/device lib/hotjit/linked)
    file(CREATE_LINK "${HOTJIT_PREBUILT_STAGE}/${part}" "${HOTJIT_STAGE}/${part}" SYMBOLIC)
  endforeach()
else()
  add_subdirectory(compiler)
  add_subdirectory(linked)
endif()
