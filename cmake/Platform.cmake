# The system and the processor being built for, as the names of their folders.
string(TOLOWER ${CMAKE_SYSTEM_NAME} HEDDLE_SYSTEM)
string(TOLOWER "${CMAKE_SYSTEM_PROCESSOR}" HEDDLE_PROCESSOR)
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(HEDDLE_PROCESSOR "${CMAKE_OSX_ARCHITECTURES}")
endif()
if(HEDDLE_PROCESSOR STREQUAL "arm64")
  set(HEDDLE_PROCESSOR aarch64)
endif()

foreach(platform "${HEDDLE_SYSTEM}" "${HEDDLE_PROCESSOR}")
  if(NOT platform OR NOT IS_DIRECTORY "${PROJECT_SOURCE_DIR}/src/core/os/${platform}")
    message(FATAL_ERROR "heddle has no port to '${platform}'. See docs/reference/platforms.md.")
  endif()
endforeach()

set(HEDDLE_OTHER_PLATFORMS linux darwin x86_64 aarch64)
list(REMOVE_ITEM HEDDLE_OTHER_PLATFORMS ${HEDDLE_SYSTEM} ${HEDDLE_PROCESSOR})
list(JOIN HEDDLE_OTHER_PLATFORMS "|" HEDDLE_OTHER_PLATFORMS)

# Links `target`, a library that is loaded into other programs, so that they see only the names and
# patterns in the files that follow. Binding at load keeps the loader out of signal handlers.
function(heddle_export_only target)
  # There a name is bound to one library, so a stray export takes over nothing.
  if(APPLE)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(exports "")
  foreach(export_list IN LISTS ARGN)
    file(STRINGS ${export_list} names REGEX "^[^#]")
    list(APPEND exports ${names})
  endforeach()

  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  list(JOIN exports ";\n  " exports)
  set(text "{\nglobal:\n  ${exports};\nlocal: *;\n};\n")
  # A script that has versions cannot list names that are to have none, so it lists what to hide, and
  # a test holds the library to the lists. The first version stays empty, since the loader gives its
  # names to references that ask for no version.
  get_target_property(versions ${target} HEDDLE_VERSIONS)
  if(versions)
    list(JOIN versions " { };\n" versions)
    set(hidden "hd_*; no_*; __start_*; __stop_*; __bss_*; _bss_*; __end__; __etext; _edata; _end; _init; _fini")
    set(text "HEDDLE { local: ${hidden}; };\n${versions} { };\n")
  endif()
  file(CONFIGURE OUTPUT ${script} CONTENT "${text}")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script}
    LINKER:-z,now LINKER:-z,defs LINKER:-z,noexecstack LINKER:--as-needed)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
