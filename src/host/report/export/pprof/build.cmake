heddle_require(PROTOBUF_C libprotobuf-c libprotobuf-c-dev)
heddle_require(ZLIB zlib zlib1g-dev)
# Newer releases of protobuf-c have only a plug-in for protoc.
find_program(PROTOC_C NAMES protoc-c protoc NAMES_PER_DIR)
if(NOT PROTOC_C)
  heddle_missing("protobuf-c's compiler" protobuf-c-compiler)
endif()

# Generated now and not at build time, so that a linter finds the header.
set(pprof_folder ${PROJECT_BINARY_DIR}/generated/pprof)
file(MAKE_DIRECTORY ${pprof_folder})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/pprof.proto)
if(${CMAKE_CURRENT_LIST_DIR}/pprof.proto IS_NEWER_THAN ${pprof_folder}/pprof.pb-c.c)
  execute_process(COMMAND ${PROTOC_C} --c_out=${pprof_folder} pprof.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
target_sources(heddle_host PRIVATE ${pprof_folder}/pprof.pb-c.c)
target_link_libraries(heddle_host PUBLIC PkgConfig::PROTOBUF_C PkgConfig::ZLIB)
