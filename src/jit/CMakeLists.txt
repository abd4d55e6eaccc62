# Shared by libhotjit and the compiler process.
add_library(hotjit_protocol STATIC client/protocol.cc client/serialization.cc
            request/flags/gpu_libraries.cc)
target_link_libraries(hotjit_protocol PUBLIC hotjit_cache PRIVATE nlohmann_json::nlohmann_json)

add_library(hotjit_jit OBJECT
  artifact.cc build_info.cc build_module.cc cache.cc earlier_rules.cc find_module.cc jit_module.cc
  module_log.cc nearest_entry.cc plan.cc
  batch/batch.cc batch/dispatch.cc batch/order.cc batch/user_files.cc batch/worker.cc
  client/capacity.cc client/compiler_pool.cc client/compiler_process.cc client/limits.cc
  client/parallel_parts.cc client/progress.cc
  lazy/eager_twin.cc lazy/lazy_kernels.cc
  loading/load_check.cc loading/load_module.cc loading/moved_libraries.cc
  loading/user_libraries.cc
  module_file/format.cc module_file/hardware.cc module_file/open.cc module_file/relocation.cc
  module_file/save.cc
  request/directives.cc request/key.cc request/main_header.cc request/packages.cc request/request.cc
  request/summary.cc request/vendors.cc
  request/flags/flags.cc request/flags/gpu_choice.cc request/flags/hipcc_flags.cc
  request/flags/nvcc_flags.cc request/flags/nvcc_targets.cc request/flags/nvcc_warnings.cc
  request/flags/targets.cc
  request/toolkits/binary_identity.cc request/toolkits/cuda_toolkit.cc request/toolkits/machine.cc
  request/toolkits/rocm_toolkit.cc request/toolkits/toolchain.cc
  request/toolkits/system_headers.cc request/toolkits/torch_hip_runtime.cc
  variants/choices.cc variants/element_types.cc variants/instances.cc variants/names.cc
  variants/recipe.cc variants/variables.cc)
hotjit_compile_by_folder(hotjit_jit)
target_link_libraries(hotjit_jit PUBLIC hotjit_protocol PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(hotjit_jit PRIVATE "HOTJIT_PLATFORM=\"${CMAKE_SYSTEM_PROCESSOR}\"")

if(HOTJIT_PREBUILT_STAGE)
  foreach(part libexec lib/hotjit/device lib/hotjit/linked)
    file(CREATE_LINK "${HOTJIT_PREBUILT_STAGE}/${part}" "${HOTJIT_STAGE}/${part}" SYMBOLIC)
  endforeach()
else()
  add_subdirectory(compiler)
  add_subdirectory(linked)
endif()
