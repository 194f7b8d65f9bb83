# Only the programs and libheddle's plug-in search the bundled libraries, never a preloaded library.
# The paths are DT_RPATH, which outranks the LD_LIBRARY_PATH of a cluster's modules.
function(heddle_search_bundle target)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ARGN}" INSTALL_RPATH_USE_LINK_PATH OFF)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
endfunction()

heddle_search_bundle(heddle $ORIGIN/../${HEDDLE_LIBRARY_DIR}/bundled)
heddle_search_bundle(heddle_lines $ORIGIN/bundled)
heddle_search_bundle(heddle_lines_program $ORIGIN/bundled)
# PMIx and hwloc lie apart, or an MPI that heddle loads would get them in place of its own.
if(HEDDLE_WITH_PMIX)
  heddle_search_bundle(heddle-pmix $ORIGIN/bundled/pmix $ORIGIN/bundled)
endif()

# It is loaded on demand, so no program names it.
if(HEDDLE_WITH_PFM)
  find_library(HEDDLE_PFM_LIBRARY pfm REQUIRED)
endif()

# What runs inside other programs may meet an older glibc than the host's, as in a container.
set(HEDDLE_INSIDE_SYSROOT "" CACHE PATH "An older system root for the libraries that run inside programs")
get_directory_property(inside DIRECTORY ${PROJECT_SOURCE_DIR}/src/inject BUILDSYSTEM_TARGETS)
# That one is a program of the build, linked with the CUDA runtime.
list(REMOVE_ITEM inside heddle_cuda_errors)
foreach(target ${inside} heddle_core libheddle mpi_tool_watch mpi_tool_tree_bcast)
  if(HEDDLE_INSIDE_SYSROOT AND TARGET ${target})
    target_compile_options(${target} PRIVATE --sysroot=${HEDDLE_INSIDE_SYSROOT})
    target_link_options(${target} PRIVATE --sysroot=${HEDDLE_INSIDE_SYSROOT})
  endif()
endforeach()
