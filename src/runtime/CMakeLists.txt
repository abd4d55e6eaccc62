add_library(hotjit_runtime OBJECT arguments.cc blame.cc call.cc comparison.cc dtype.cc error.cc
            fields.cc function.cc gpu_runtime.cc hooks.cc library.cc shared_object.cc
            stream_table.cc tensor.cc thread_launches.cc trials.cc)
hotjit_compile_by_folder(hotjit_runtime)
target_link_libraries(hotjit_runtime PUBLIC hotjit_support)
