# No contraction: replica counts must round exactly as the stock controller's doubles do.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
                    -Wno-missing-field-initializers)
add_compile_options(-pthread)  # RE2 asks for it, and a precompiled header needs the flags of all that use it.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlapping copy in every "literal" + std::string (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # std::stable_sort of libstdc++ 12 calls what that library itself marks as deprecated.
  add_compile_options(-U__DEPRECATED)
  # A precompiled header that is made again is then the same, and ccache still has what was built on it.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Without this setting, ccache keeps nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  # Every source has start-up code. Unless that lies together, running it pages in the components that are off.
  add_link_options(-fuse-ld=mold -Wl,--gc-sections,-z,keep-text-section-prefix)
endif()
add_link_options(-Wl,--as-needed)
