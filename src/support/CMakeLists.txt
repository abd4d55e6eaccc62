add_library(hotjit_support STATIC colors.cc compile_error.cc environment.cc log.cc process_status.cc terminal.cc)
hotjit_compile_by_folder(hotjit_support)
target_link_libraries(hotjit_support PUBLIC hotjit_internal)
