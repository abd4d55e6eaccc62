add_library(hotjit_support STATIC colors.cc compile_error.cc environment.cc log.cc process_status.cc terminal.cc)
target_link_libraries(hotjit_support PUBLIC hotjit_internal)
