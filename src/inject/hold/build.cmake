# A library of its own, so that a job under `heddle debug` is not sampled or intercepted.
file(GLOB hold_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
get_target_property(preload_sources heddle_preload SOURCES)
list(REMOVE_ITEM preload_sources ${hold_sources})
set_target_properties(heddle_preload PROPERTIES SOURCES "${preload_sources}")

# Open MPI's launcher must be made to carry this library to other hosts, like the main one.
add_library(heddle_hold SHARED ${hold_sources} mpi/other_hosts.c
  interpose/linux/definitions.c interpose/linux/loader.c)
set_target_properties(heddle_hold PROPERTIES
  OUTPUT_NAME heddle-hold LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR})
target_link_libraries(heddle_hold PRIVATE heddle_core heddle_inside_flags ${CMAKE_DL_LIBS})
target_link_options(heddle_hold PRIVATE LINKER:-z,defs LINKER:--as-needed)
install(TARGETS heddle_hold LIBRARY DESTINATION ${HEDDLE_LIBRARY_DIR})
