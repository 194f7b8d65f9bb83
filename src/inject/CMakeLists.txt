heddle_glob(sources GLOB_RECURSE *.c *.S)
add_library(heddle_preload SHARED ${sources})
set_target_properties(heddle_preload PROPERTIES
  OUTPUT_NAME heddle-preload LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR})
target_link_libraries(heddle_preload PRIVATE
  heddle_core heddle_inside_flags Threads::Threads ${CMAKE_DL_LIBS})
heddle_registry(service runtime/services.txt ${CMAKE_CURRENT_SOURCE_DIR})
# Or the compiler would turn these loops back into calls of themselves.
set_source_files_properties(runtime/bytes.c PROPERTIES COMPILE_OPTIONS -ffreestanding)

heddle_include_build_files()

heddle_glob(export_lists GLOB_RECURSE exports.txt)
heddle_export_only(heddle_preload ${export_lists})
install(TARGETS heddle_preload LIBRARY DESTINATION ${HEDDLE_LIBRARY_DIR})
