# Finds the static libraries of Clang, LLD and LLVM 22, and defines the target StaticLLVM.
# LLVM's own CMake packages are of no use here: distributions make them link libLLVM.so.

function(hotjit_is_llvm_22 result candidate)
  execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config
             HINTS ENV LLVM_ROOT ENV CONDA_PREFIX /usr/lib/llvm-22 PATH_SUFFIXES bin
             NAMES_PER_DIR VALIDATOR hotjit_is_llvm_22)
hotjit_require("${LLVM_CONFIG}" "LLVM 22")

function(hotjit_ask_llvm result)
  execute_process(COMMAND "${LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

hotjit_ask_llvm(LLVM_PREFIX --prefix)
hotjit_ask_llvm(llvm_include_dir --includedir)
hotjit_ask_llvm(LLVM_LIBRARY_DIR --libdir)
hotjit_ask_llvm(llvm_has_rtti --has-rtti)
hotjit_ask_llvm(llvm_archives --link-static --libfiles
                native nvptx amdgpu lto option passes coverage frontendhlsl frontendopenmp frontenddriver
                frontendoffloading windowsdriver debuginfodwarf plugins dtlto)
separate_arguments(llvm_archives UNIX_COMMAND "${llvm_archives}")
list(FILTER llvm_archives EXCLUDE REGEX "Polly")

foreach(name clangCodeGen clangFrontend clangDriver clangOptions clangParse clangSerialization
        clangSema clangAnalysis clangAnalysisLifetimeSafety clangAPINotes clangASTMatchers clangEdit
        clangAST clangLex clangSupport clangBasic lldELF lldCommon)
  if(NOT EXISTS "${LLVM_LIBRARY_DIR}/lib${name}.a")
    hotjit_require(FALSE "${LLVM_LIBRARY_DIR}/lib${name}.a")
  endif()
  list(APPEND llvm_archives "${LLVM_LIBRARY_DIR}/lib${name}.a")
endforeach()

set(CLANG_RESOURCE_HEADERS "${LLVM_LIBRARY_DIR}/clang/22/include")
find_library(ZLIB_LIBRARY NAMES libz.a z HINTS "${LLVM_LIBRARY_DIR}")
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd HINTS "${LLVM_LIBRARY_DIR}")
find_file(OPENMP_RUNTIME NAMES libomp.so.5 libomp.so PATHS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH)
find_file(OPENMP_HEADER omp.h PATHS "${CLANG_RESOURCE_HEADERS}" "${llvm_include_dir}"
          NO_DEFAULT_PATH)
foreach(part ZLIB_LIBRARY ZSTD_LIBRARY OPENMP_RUNTIME OPENMP_HEADER)
  hotjit_require("${${part}}" ${part})
endforeach()

list(JOIN llvm_archives "," llvm_group)
add_library(StaticLLVM INTERFACE IMPORTED)
target_include_directories(StaticLLVM INTERFACE "${llvm_include_dir}")
target_link_libraries(StaticLLVM INTERFACE "$<LINK_GROUP:RESCAN,${llvm_group}>"
                      "${ZLIB_LIBRARY}" "${ZSTD_LIBRARY}")

# LLD registers every back end that LLVM was built with. Those that are not linked get a no-op.
hotjit_ask_llvm(llvm_targets --targets-built)
separate_arguments(llvm_targets UNIX_COMMAND "${llvm_targets}")
foreach(target IN LISTS llvm_targets)
  if(NOT llvm_archives MATCHES "libLLVM${target}CodeGen")
    foreach(part Target TargetInfo TargetMC AsmPrinter AsmParser)
      target_link_options(StaticLLVM INTERFACE
                          "LINKER:--defsym=LLVMInitialize${target}${part}=HotjitSkipBackEnd")
    endforeach()
  endif()
endforeach()
if(NOT llvm_has_rtti)
  target_compile_options(StaticLLVM INTERFACE -fno-rtti)
endif()
