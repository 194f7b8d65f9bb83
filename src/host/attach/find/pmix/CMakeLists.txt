if(NOT HEDDLE_WITH_PMIX)
  return()
endif()

add_executable(heddle-pmix main.c)
set_target_properties(heddle-pmix PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(heddle-pmix PRIVATE heddle_flags PkgConfig::PMIX PkgConfig::JANSSON)
install(TARGETS heddle-pmix RUNTIME DESTINATION ${HEDDLE_LIBRARY_DIR})
