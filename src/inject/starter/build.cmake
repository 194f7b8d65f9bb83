# A library of its own, which any glibc since 2.17 can load.
file(GLOB starter_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
get_target_property(preload_sources heddle_preload SOURCES)
list(REMOVE_ITEM preload_sources ${starter_sources})
set_target_properties(heddle_preload PROPERTIES SOURCES "${preload_sources}")

add_library(heddle_starter SHARED ${starter_sources})
set_target_properties(heddle_starter PROPERTIES
  OUTPUT_NAME heddle-starter LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR})
target_link_libraries(heddle_starter PRIVATE heddle_core heddle_inside_flags)
target_link_options(heddle_starter PRIVATE LINKER:-z,defs LINKER:--as-needed)
install(TARGETS heddle_starter LIBRARY DESTINATION ${HEDDLE_LIBRARY_DIR})
