# The tables become code when the build is configured, as every layer includes some of it.
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  heddle_missing("Python 3.9 or later" python3)
endif()
set(left_out_entries "")
foreach(feature FORTRAN MPI_IO)
  if(NOT HEDDLE_WITH_${feature})
    list(APPEND left_out_entries ${feature})
  endif()
endforeach()
file(GLOB mpi_table ${CMAKE_CURRENT_LIST_DIR}/table/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mpi_table})
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/table/generate.py ${PROJECT_BINARY_DIR}/generated
  ${left_out_entries})
install(FILES ${PROJECT_BINARY_DIR}/generated/heddle/mpi_functions.h
  ${PROJECT_BINARY_DIR}/generated/heddle/mpi_calls.h DESTINATION include/heddle)

heddle_registry(tool ${CMAKE_CURRENT_LIST_DIR}/tools/tools.txt ${CMAKE_CURRENT_SOURCE_DIR})
