# Most of a build goes on reading headers and instantiating their templates, so each folder of a
# target is compiled as one unit. The private names of its files must therefore differ, overloads too.
# The arguments after the target are folders that share one unit with their subfolders.
function(hotjit_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(NOT source MATCHES "\\.cc$")
      continue()
    endif()
    # A using-declaration would reach the other files, and clang-tidy would not see if it is unused.
    file(STRINGS "${source}" usings REGEX "^using [^=]*;")
    if(NOT usings)
      get_filename_component(folder "${source}" DIRECTORY)
      foreach(tree IN LISTS ARGN)
        string(REGEX REPLACE "^${tree}/.*" "${tree}" folder "${folder}")
      endforeach()
      string(MAKE_C_IDENTIFIER "${target}/${folder}" unit)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${unit})
    endif()
  endforeach()
endfunction()
