# A program made for another machine cannot be run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  heddle_note("man pages, completion" off "They cannot be made while cross-compiling")
else()
  heddle_glob(sources GLOB manual/*.c)
  add_executable(heddle_manual ${sources})
  target_link_libraries(heddle_manual PRIVATE heddle_host)
  set(share ${PROJECT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${share}/man/man1/heddle.1 DEPENDS heddle_manual
    COMMAND heddle_manual ${share} COMMENT "Writing the man pages and completions")
  add_custom_target(manual ALL DEPENDS ${share}/man/man1/heddle.1)
  install(DIRECTORY ${share}/man ${share}/bash-completion ${share}/zsh DESTINATION share)
endif()

# The manual's folder has the shape of the source tree, so that its links hold.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/heddle
  USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE PATTERN where EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/bench/README.md DESTINATION share/doc/heddle/bench OPTIONAL)
file(CREATE_LINK ../../../../include/heddle ${CMAKE_CURRENT_BINARY_DIR}/heddle SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/heddle DESTINATION share/doc/heddle/include)

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile
  DESTINATION share/modulefiles/heddle RENAME ${PROJECT_VERSION})

set(HEDDLE_TARBALL_NAME heddle-${PROJECT_VERSION}-${HEDDLE_SYSTEM}-${HEDDLE_PROCESSOR} CACHE INTERNAL "")
option(HEDDLE_BUNDLE "Search for libraries where tarball/pack.py puts them" OFF)
if(HEDDLE_BUNDLE)
  include(tarball/bundle.cmake)
endif()

# cpack makes the .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "the heddle authors" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells why a parallel program is slow, stuck or dead")
set(CPACK_PACKAGE_DESCRIPTION
"A profiler, checker and debugger for MPI, OpenMP, TBB, Cilk and pthread
programs that needs no rebuild, and libheddle, a library for backtraces.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# cpack would make this too, with a warning for each private library.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs)
file(CONFIGURE OUTPUT shlibs CONTENT "libheddle ${PROJECT_VERSION_MAJOR} heddle (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These two are started or loaded only on demand, so no library of the package names them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gdb)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
include(CPack)
