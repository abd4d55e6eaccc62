# Code that is linked into the modules that need it. It must work in a process without libhotjit.
add_library(module_hooks STATIC drop_in_launches.cc hip_last_error.cc)
add_library(gomp_bridge STATIC gomp_loops.cc gomp_regions.cc gomp_tasks.cc)
foreach(archive module_hooks gomp_bridge)
  target_include_directories(${archive} PRIVATE "${PROJECT_SOURCE_DIR}")
  set_target_properties(${archive} PROPERTIES
                        ARCHIVE_OUTPUT_DIRECTORY "${HOTJIT_STAGE}/lib/hotjit/linked")
  add_dependencies(hotjit-compiler ${archive})
endforeach()
