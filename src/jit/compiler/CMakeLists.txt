add_executable(hotjit-compiler
  build.cc clang_diagnostics.cc code_injector.cc driver.cc exporter.cc file_system.cc
  file_watch.cc gcc_installation.cc link_inputs.cc linker.cc llvm_stand_ins.cc main.cc
  openmp_schedules.cc origins.cc precompile.cc prelude.cc report.cc spelling.cc support_object.cc
  tensor_writes.cc translation_unit.cc type_binding.cc wrapper_writer.cc
  gpu/clang_device.cc gpu/device_bodies.cc gpu/device_half.cc gpu/device_prelude.cc
  gpu/device_source.cc gpu/foreign_work.cc gpu/host_code.cc gpu/host_only.cc gpu/layout_checks.cc
  gpu/call_sites.cc gpu/device_warnings.cc gpu/launch_checks.cc gpu/launch_paths.cc
  gpu/log_places.cc gpu/raw_tokens.cc gpu/registration.cc
  gpu/stream_redirect.cc gpu/token_log.cc gpu/toolkit_inputs.cc
  gpu/cuda/backend.cc gpu/cuda/loose_syntax.cc gpu/cuda/cubin.cc gpu/cuda/cutlass.cc
  gpu/cuda/fatbin.cc gpu/cuda/headers.cc
  gpu/cuda/nvcc_identity.cc gpu/cuda/nvjitlink.cc gpu/cuda/nvrtc.cc gpu/cuda/nvrtc_log.cc
  gpu/cuda/managed_variables.cc gpu/cuda/ptxas_report.cc
  gpu/hip/backend.cc gpu/hip/code_object.cc gpu/hip/hiprtc.cc gpu/hip/hiprtc_log.cc
  gpu/hip/last_error.cc)
target_link_libraries(hotjit-compiler PRIVATE hotjit_protocol StaticLLVM)
target_precompile_headers(hotjit-compiler PRIVATE <clang/Frontend/CompilerInstance.h>
                          <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h> <filesystem>)
# A system upgrade gives headers new times that may be too old for the build tool to notice.
target_compile_options(hotjit-compiler PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
# Without relocations to apply, the process starts several milliseconds sooner.
set_target_properties(hotjit-compiler PROPERTIES POSITION_INDEPENDENT_CODE OFF
                      RUNTIME_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/libexec/hotjit"
                      INSTALL_RPATH_USE_LINK_PATH ON)
# The build ID is the compiler's identity in cache entries.
target_link_options(hotjit-compiler PRIVATE -no-pie LINKER:--build-id=sha1,--gc-sections
                    $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${HOTJIT_BUILD_TESTS}>>>:-s>)
# See file_watch.cc.
target_link_options(hotjit-compiler PRIVATE LINKER:--wrap=open,--wrap=open64,--wrap=access)
if(EXISTS "${LLVM_PREFIX}/bin/ld.lld")
  target_link_options(hotjit-compiler PRIVATE "-B${LLVM_PREFIX}/bin" -fuse-ld=lld)
endif()
# LD_LIBRARY_PATH may name a conda environment, whose libstdc++ is older than LLVM needs.
if(IS_ABSOLUTE "${LIBSTDCXX_ARCHIVE}")
  target_link_options(hotjit-compiler PRIVATE -static-libstdc++)
endif()
install(TARGETS hotjit-compiler RUNTIME DESTINATION libexec/hotjit)

file(GLOB device_headers CONFIGURE_DEPENDS gpu/device_headers/*.cuh)
foreach(header IN LISTS device_headers)
  get_filename_component(name "${header}" NAME)
  configure_file("${header}" "${HOTJIT_STAGE}/lib/hotjit/device/${name}" COPYONLY)
endforeach()
