cmake_minimum_required(VERSION 3.20)
project(heddle VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the installed tree's shape, so heddle finds its libraries the same way in both.
set(HEDDLE_LIBRARY_DIR lib/heddle)
set(HEDDLE_BUILD_LIBRARY_DIR ${PROJECT_BINARY_DIR}/${HEDDLE_LIBRARY_DIR})

include(cmake/Platform.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Features.cmake)
include(cmake/Flags.cmake)
include(cmake/Folders.cmake)

add_subdirectory(src/core)
add_subdirectory(src/inject)
if(HEDDLE_WITH_HOST)
  add_subdirectory(src/host)
endif()
if(IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/lib/${HEDDLE_SYSTEM})
  add_subdirectory(src/lib)
else()
  heddle_leave_out(examples/backtrace)
endif()
heddle_add_subfolders(examples)

install(DIRECTORY include/heddle DESTINATION include)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/heddle)

if(HEDDLE_WITH_HOST)
  add_subdirectory(packaging)
endif()

if(HEDDLE_WITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  heddle_add_subfolders(bench)
endif()

heddle_conclude_features()
