# Abseil's time zones, on the rules that the build machine's tzdata holds.
function(headroom_link_time_zones target)
  find_package(absl REQUIRED)
  # Its shared libraries would each cost resident memory, so the archives are used where there are any.
  foreach(part time time_zone int128)
    find_library(ABSL_${part} NAMES libabsl_${part}.a absl_${part} REQUIRED)
    target_link_libraries(${target} PRIVATE ${ABSL_${part}})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:absl::time,INTERFACE_INCLUDE_DIRECTORIES>)

  find_path(ZONEINFO_DIR tzdata.zi PATHS /usr/share/zoneinfo REQUIRED)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ZONEINFO_DIR}/tzdata.zi)
  file(STRINGS ${ZONEINFO_DIR}/tzdata.zi listed REGEX "^[ZL] ")
  list(TRANSFORM listed REPLACE "^(Z|L [^ ]+) ([^ ]+).*" "\\2")
  foreach(zone IN LISTS listed)
    # Some distributions keep the old names in a package of their own.
    if(EXISTS ${ZONEINFO_DIR}/${zone})
      list(APPEND zones ${zone})
    endif()
  endforeach()
  list(SORT zones)
  headroom_embed(${target} zone_files FROM ${ZONEINFO_DIR} FILES ${zones})
endfunction()
