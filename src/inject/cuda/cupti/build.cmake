# The bridge is a library of its own: it alone needs the toolkit, and only the driver and NVTX load it.
file(GLOB bridge_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
get_target_property(preload_sources heddle_preload SOURCES)
list(REMOVE_ITEM preload_sources ${bridge_sources})
set_target_properties(heddle_preload PROPERTIES SOURCES "${preload_sources}")
list(FILTER bridge_sources EXCLUDE REGEX "list_errors\\.c$")

add_executable(heddle_cuda_errors ${CMAKE_CURRENT_LIST_DIR}/list_errors.c)
target_link_libraries(heddle_cuda_errors PRIVATE heddle_flags heddle_cuda_runtime)
set(runtime_errors ${PROJECT_BINARY_DIR}/generated/cuda/runtime_errors.inc)
add_custom_command(OUTPUT ${runtime_errors} COMMAND heddle_cuda_errors ${runtime_errors}
  DEPENDS heddle_cuda_errors)

set(driver_error "^ *(CUDA_ERROR_[A-Z0-9_]+) *= *([0-9]+).*")
file(STRINGS ${HEDDLE_CUDA_INCLUDE}/cuda.h driver_errors REGEX ${driver_error})
list(TRANSFORM driver_errors REPLACE ${driver_error} "{\\2, \"\\1\", NULL},")
list(JOIN driver_errors "\n" driver_errors)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/cuda/driver_errors.inc
  CONTENT "${driver_errors}\n")

add_library(heddle_cuda MODULE ${bridge_sources} ${runtime_errors})
set_target_properties(heddle_cuda PROPERTIES OUTPUT_NAME heddle-cuda C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR})
get_filename_component(cupti_folder ${HEDDLE_CUPTI_LIBRARY} DIRECTORY)
target_compile_definitions(heddle_cuda PRIVATE
  HD_CUPTI_FOLDER="${cupti_folder}" HD_CUPTI_NAME="libcupti.so.${HEDDLE_CUDA_MAJOR}")
target_link_libraries(heddle_cuda PRIVATE
  heddle_flags heddle_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(heddle_cuda PRIVATE LINKER:-z,defs LINKER:-z,now LINKER:-z,nodelete)
install(TARGETS heddle_cuda LIBRARY DESTINATION ${HEDDLE_LIBRARY_DIR})
