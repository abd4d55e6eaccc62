foreach(name bundle entry flags)
  # Without HOTJIT_FUZZ they are only compiled, which keeps them in step with the code.
  add_library(${name}_fuzz_target OBJECT ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzz_target PUBLIC hotjit_protocol)
  if(HOTJIT_FUZZ)
    add_executable(${name}_fuzzer $<TARGET_OBJECTS:hotjit_runtime> $<TARGET_OBJECTS:hotjit_jit>)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzz_target -fsanitize=fuzzer)
  endif()
endforeach()
