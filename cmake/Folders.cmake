# A feature is a set of new files, which these functions find. Only what has an order is listed.

# heddle_glob(VARIABLE GLOB|GLOB_RECURSE PATTERN...) is file(GLOB) less the folders of other platforms
# and all that is left out.
function(heddle_glob variable mode)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
  file(${mode} files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(FILTER files EXCLUDE REGEX "/(${HEDDLE_OTHER_PLATFORMS})/")
  get_property(left_out GLOBAL PROPERTY HEDDLE_LEFT_OUT)
  foreach(path IN LISTS left_out)
    list(FILTER files EXCLUDE REGEX "^${path}(/|$)")
  endforeach()
  list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Adds every subfolder of `folder` that has a CMakeLists.txt.
function(heddle_add_subfolders folder)
  heddle_glob(lists GLOB ${folder}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(subfolder ${list} DIRECTORY)
    add_subdirectory(${subfolder})
  endforeach()
endfunction()

# Includes each build.cmake below the current folder: a folder's libraries and generated code.
macro(heddle_include_build_files)
  heddle_glob(build_files GLOB_RECURSE build.cmake)
  foreach(build_file IN LISTS build_files)
    include(${build_file})
  endforeach()
endmacro()

# heddle_registry(KIND LIST FOLDER) writes registry/<kind>.inc, with HD_ENTRY(hd_<kind>_<name>) for
# each name in the file LIST, in that order. A file <kind>_<name>.c below FOLDER defines that constant.
# A name whose file is left out of this build is passed over. A line "--" gives HD_DIVIDER.
function(heddle_registry kind list folder)
  get_filename_component(list ${list} ABSOLUTE)
  get_filename_component(folder ${folder} ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(READ ${list} text)
  string(REGEX REPLACE "#[^\n]*" "" text "${text}")
  string(REGEX MATCHALL "[^ \n]+" names "${text}")
  file(GLOB_RECURSE known ${folder}/${kind}_*.c)
  heddle_glob(unlisted GLOB_RECURSE ${folder}/${kind}_*.c)
  list(TRANSFORM known REPLACE "^.*/${kind}_([^/]*)\\.c$" "\\1")
  list(TRANSFORM unlisted REPLACE "^.*/${kind}_([^/]*)\\.c$" "\\1")

  set(entries "")
  foreach(name IN LISTS names)
    if(name STREQUAL "--")
      string(APPEND entries "HD_DIVIDER\n")
    elseif(name IN_LIST unlisted)
      string(APPEND entries "HD_ENTRY(hd_${kind}_${name})\n")
      list(REMOVE_ITEM unlisted ${name})
    elseif(NOT name IN_LIST known)
      message(FATAL_ERROR "${list} names '${name}', but there is no ${kind}_${name}.c. Remove that line.")
    endif()
  endforeach()
  foreach(name IN LISTS unlisted)
    message(FATAL_ERROR "${kind}_${name}.c is in no list. Add the line '${name}' to ${list}.")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/registry/${kind}.inc CONTENT "${entries}\n")
endfunction()
