# Code that is linked into the modules that need it. It must work in a process without libhotjit.
# What module_hooks defines is weak, so that a program can link the objects of several modules.
add_library(module_hooks STATIC drop_in_launches.cc drop_in_streams.cc hip_last_error.cc
            linked_runtime.cc)
add_library(gomp_bridge STATIC gomp_loops.cc gomp_regions.cc gomp_tasks.cc)
add_library(bfloat16 STATIC bfloat16.cc)
foreach(archive module_hooks gomp_bridge bfloat16)
  target_link_libraries(${archive} PRIVATE hotjit_internal)
  set_target_properties(${archive} PROPERTIES
                        ARCHIVE_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/lib/hotjit/linked")
  add_dependencies(hotjit-compiler ${archive})
endforeach()
