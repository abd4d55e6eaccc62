# All but main, so that the unit tests can link it too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(REMOVE_ITEM sources main.cc)
add_library(hotjit_compiler OBJECT ${sources})
hotjit_compile_by_folder(hotjit_compiler libraries)
target_link_libraries(hotjit_compiler PUBLIC hotjit_protocol StaticLLVM
                      PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(hotjit_compiler PRIVATE <clang/Frontend/CompilerInstance.h>
                          <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h> <filesystem>)
# A system upgrade gives headers new times that may be too old for the build tool to notice.
target_compile_options(hotjit_compiler PUBLIC "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
# Without relocations to apply, the process starts several milliseconds sooner.
set_target_properties(hotjit_compiler PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_link_options(hotjit_compiler INTERFACE -no-pie LINKER:--gc-sections)
# See frontend/file_watch.cc.
target_link_options(hotjit_compiler INTERFACE LINKER:--wrap=open,--wrap=open64,--wrap=access)
# See backends/cuda/nvrtc_heap.cc.
target_link_options(hotjit_compiler INTERFACE LINKER:--export-dynamic-symbol=mmap)
# See backends/cuda/sema_leniency.cc.
target_link_options(hotjit_compiler INTERFACE
  LINKER:--wrap=_ZN5clang4Sema15ActOnGCCAsmStmtENS_14SourceLocationEbbjjPPNS_14IdentifierInfoEN4llvm15MutableArrayRefIPNS_4ExprEEES9_S8_S9_jS1_
  LINKER:--wrap=_ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE)
if(EXISTS "${LLVM_PREFIX}/bin/ld.lld")
  target_link_options(hotjit_compiler INTERFACE "-B${LLVM_PREFIX}/bin" -fuse-ld=lld)
endif()

# See backends/cuda/execution_spaces.cc.
foreach(symbol
    _ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE
    _ZN5clang8SemaCUDA18inheritTargetAttrsEPNS_12FunctionDeclERKNS_20FunctionTemplateDeclE
    _ZN5clang8SemaCUDA14IdentifyTargetEPKNS_12FunctionDeclEb
    _ZN5clang8SemaCUDA14IdentifyTargetERKNS_20ParsedAttributesViewE
    _ZN5clang8SemaCUDA18IdentifyPreferenceEPKNS_12FunctionDeclES3_
    _ZN5clang8SemaCUDA9CheckCallENS_14SourceLocationEPNS_12FunctionDeclE
    _ZN5clang4Sema21ProcessDeclAttributesEPNS_5ScopeEPNS_4DeclERKNS_10DeclaratorE)
  target_link_options(hotjit_compiler INTERFACE LINKER:--wrap=${symbol})
endforeach()

add_executable(hotjit-compiler main.cc)
target_link_libraries(hotjit-compiler PRIVATE hotjit_compiler)
set_target_properties(hotjit-compiler PROPERTIES POSITION_INDEPENDENT_CODE OFF
                      RUNTIME_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/libexec/hotjit"
                      INSTALL_RPATH_USE_LINK_PATH ON)
# The build ID is the compiler's identity in cache entries.
target_link_options(hotjit-compiler PRIVATE LINKER:--build-id=sha1
                    $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${HOTJIT_BUILD_TESTS}>>>:-s>)
# LD_LIBRARY_PATH may name a conda environment, whose libstdc++ is older than LLVM needs.
if(IS_ABSOLUTE "${LIBSTDCXX_ARCHIVE}")
  target_link_options(hotjit-compiler PRIVATE -static-libstdc++)
endif()
install(TARGETS hotjit-compiler RUNTIME DESTINATION libexec/hotjit)

# See slice/stand_ins.h.
file(GLOB_RECURSE stand_ins CONFIGURE_DEPENDS *.cuh)
foreach(header IN LISTS stand_ins ITEMS "${PROJECT_SOURCE_DIR}/include/hotjit/accessor.h")
  get_filename_component(name "${header}" NAME)
  configure_file("${header}" "${HOTJIT_STAGE}/lib/hotjit/device/${name}" COPYONLY)
endforeach()
