# Shared by libhotjit and the compiler process.
add_library(hotjit_protocol STATIC protocol.cc)
target_link_libraries(hotjit_protocol PUBLIC hotjit_cache PRIVATE nlohmann_json::nlohmann_json)

add_library(hotjit_jit OBJECT binary_identity.cc build_info.cc compile_error.cc compiler_pool.cc
            compiler_process.cc cuda_toolkit.cc flags.cc hipcc_flags.cc jit_module.cc main_header.cc nvcc_flags.cc
            request.cc rocm_toolkit.cc
            targets.cc toolchain.cc)
target_sources(hotjit_jit PRIVATE cache.cc limits.cc module_source.cc)
target_sources(hotjit_jit PRIVATE artifact.cc batch.cc capacity.cc dispatch.cc foreign_entry.cc
               order.cc progress_bar.cc user_files.cc worker.cc)
target_link_libraries(hotjit_jit PUBLIC hotjit_protocol)
target_compile_definitions(hotjit_jit PRIVATE "HOTJIT_PLATFORM=\"${CMAKE_SYSTEM_PROCESSOR}\"")

if(HOTJIT_PREBUILT_STAGE)
  foreach(part libexec lib/hotjit/device)
    file(CREATE_LINK "${HOTJIT_PREBUILT_STAGE}/${part}" "${HOTJIT_STAGE}/${part}" SYMBOLIC)
  endforeach()
else()
  add_subdirectory(compiler)
endif()
