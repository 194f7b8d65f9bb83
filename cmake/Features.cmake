# What is built and what is left out. Each file in cmake/features decides about some features.

# Leaves files or whole folders out of the build. Paths start at the top of the source tree, and
# `*` stands for any part of one name.
function(heddle_leave_out)
  foreach(path IN LISTS ARGN)
    string(REPLACE "." "\\." path ${path})
    string(REPLACE "*" "[^/]*" path ${path})
    set_property(GLOBAL APPEND PROPERTY HEDDLE_LEFT_OUT ${path})
  endforeach()
endfunction()

# Adds a line to the table that ends the configuration.
function(heddle_note name state remark)
  string(SUBSTRING "${name}                        " 0 24 name)
  string(SUBSTRING "${state}     " 0 5 state)
  set_property(GLOBAL APPEND_STRING PROPERTY HEDDLE_TABLE "\n   ${name}${state}${remark}")
endfunction()

# heddle_feature(NAME WHAT [OFF_BY_DEFAULT] [NEEDS VARIABLE REASON]... [PATHS PATH...])
#
# Makes the switch HEDDLE_<NAME>. The feature is built if that is on and each VARIABLE is true.
# HEDDLE_WITH_<NAME> says so to CMake, and HD_WITH_<NAME> in "built_with.h" to C. If it is not built,
# its PATHS are left out and the table gives the REASON.
function(heddle_feature name what)
  cmake_parse_arguments(PARSE_ARGV 2 given OFF_BY_DEFAULT "" "NEEDS;PATHS")
  if(given_OFF_BY_DEFAULT)
    option(HEDDLE_${name} "${what}" OFF)
  else()
    option(HEDDLE_${name} "${what}" ON)
  endif()

  set(why_off "")
  if(NOT HEDDLE_${name})
    set(why_off "switched off")
  endif()
  while(given_NEEDS AND NOT why_off)
    list(POP_FRONT given_NEEDS variable reason)
    if(NOT ${variable})
      set(why_off "${reason}")
    endif()
  endwhile()

  if(why_off)
    set(built 0)
    heddle_leave_out(${given_PATHS})
    heddle_note(HEDDLE_${name} off "${what}: ${why_off}")
  else()
    set(built 1)
    heddle_note(HEDDLE_${name} on "${what}")
  endif()
  set(HEDDLE_WITH_${name} ${built} PARENT_SCOPE)
  set_property(GLOBAL APPEND_STRING PROPERTY HEDDLE_DEFINES "#define HD_WITH_${name} ${built}\n")
endfunction()

function(heddle_conclude_features)
  get_property(defines GLOBAL PROPERTY HEDDLE_DEFINES)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/built_with.h CONTENT "#pragma once\n${defines}")
  get_property(table GLOBAL PROPERTY HEDDLE_TABLE)
  message(STATUS
    "heddle ${PROJECT_VERSION} for ${HEDDLE_SYSTEM} on ${HEDDLE_PROCESSOR}, ${CMAKE_BUILD_TYPE}:${table}")
endfunction()

heddle_feature(HOST "The heddle program" PATHS src/host)

# Each may depend on those before it: macOS sets defaults, and the tests need the features they test.
foreach(name IN ITEMS macos agents cuda fit heap internal_checks loops mpi mutex pmix tests)
  include(${CMAKE_CURRENT_LIST_DIR}/features/${name}.cmake)
endforeach()
