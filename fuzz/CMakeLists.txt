set(CMAKE_UNITY_BUILD OFF)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)

if(NOT HEADROOM_FUZZ)
  # Compiled with the tests, so that they keep up with the code.
  add_library(fuzzers OBJECT ${sources})
  target_link_libraries(fuzzers PRIVATE headroom_inputs)
  target_precompile_headers(fuzzers REUSE_FROM headroom_headers)
  return()
endif()

add_custom_target(fuzzers)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE headroom_inputs -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
