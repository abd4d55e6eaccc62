add_library(hotjit_runtime OBJECT arguments.cc call.cc dtype.cc error.cc function.cc gpu_runtime.cc
            hooks.cc library.cc shared_object.cc stream_table.cc tensor.cc thread_launches.cc)
target_link_libraries(hotjit_runtime PUBLIC hotjit_support)
