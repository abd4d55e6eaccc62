# Shared by libhotjit and the compiler process.
add_library(hotjit_protocol STATIC protocol.cc)
target_link_libraries(hotjit_protocol PUBLIC hotjit_cache PRIVATE nlohmann_json::nlohmann_json)

add_library(hotjit_jit OBJECT
  artifact.cc batch.cc binary_identity.cc build_info.cc cache.cc capacity.cc compile_error.cc
  compiler_pool.cc compiler_process.cc cuda_toolkit.cc dispatch.cc flags.cc foreign_entry.cc
  hipcc_flags.cc jit_module.cc limits.cc main_header.cc module_source.cc nvcc_flags.cc order.cc
  progress.cc request.cc rocm_toolkit.cc targets.cc terminal.cc toolchain.cc toolkit_facts.cc
  user_files.cc worker.cc)
target_link_libraries(hotjit_jit PUBLIC hotjit_protocol)
target_compile_definitions(hotjit_jit PRIVATE "HOTJIT_PLATFORM=\"${CMAKE_SYSTEM_PROCESSOR}\"")

if(HOTJIT_PREBUILT_STAGE)
  foreach(part libexec lib/hotjit/device)
    file(CREATE_LINK "${HOTJIT_PREBUILT_STAGE}/${part}" "${HOTJIT_STAGE}/${part}" SYMBOLIC)
  endforeach()
else()
  add_subdirectory(compiler)
endif()
