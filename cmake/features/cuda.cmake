# Finds the CUDA toolkit: by CUDAToolkit_ROOT, CUDA_HOME or CUDA_PATH, beside nvcc, or in the usual
# places. CMake's own CUDA language is not used, since it would add seconds to every configuration.
set(cuda_roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
if(HEDDLE_SYSTEM STREQUAL linux AND NOT CMAKE_CROSSCOMPILING)
  find_program(HEDDLE_NVCC nvcc HINTS ${cuda_roots} PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(HEDDLE_NVCC)
    file(REAL_PATH ${HEDDLE_NVCC} nvcc)
    get_filename_component(beside_nvcc ${nvcc}/../.. ABSOLUTE)
    list(APPEND cuda_roots ${beside_nvcc})
  endif()
  set(cuda_folders "")
  foreach(root IN LISTS cuda_roots)
    file(GLOB targets ${root}/targets/*)
    list(APPEND cuda_folders ${root} ${root}/extras/CUPTI ${targets})
  endforeach()
  find_path(HEDDLE_CUDA_INCLUDE cuda_runtime_api.h HINTS ${cuda_folders} PATH_SUFFIXES include)
  find_path(HEDDLE_CUPTI_INCLUDE cupti.h HINTS ${cuda_folders} PATH_SUFFIXES include)
  find_path(HEDDLE_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${cuda_folders} PATH_SUFFIXES include)
  find_library(HEDDLE_CUPTI_LIBRARY cupti HINTS ${cuda_folders} PATH_SUFFIXES lib64 lib)
  find_library(HEDDLE_CUDART_STATIC cudart_static HINTS ${cuda_folders} PATH_SUFFIXES lib64 lib)
  find_library(HEDDLE_CUDART_SHARED cudart HINTS ${cuda_folders} PATH_SUFFIXES lib64 lib)
endif()

set(cuda_is_recent FALSE)
if(HEDDLE_CUDA_INCLUDE)
  file(STRINGS ${HEDDLE_CUDA_INCLUDE}/cuda_runtime_api.h version REGEX "^#define CUDART_VERSION")
  string(REGEX MATCH "[0-9]+" version "${version}")
  math(EXPR HEDDLE_CUDA_MAJOR "${version} / 1000")
  if(version GREATER_EQUAL 12040)
    set(cuda_is_recent TRUE)
  endif()
endif()

heddle_feature(CUDA "GPU profiles"
  NEEDS HEDDLE_CUDA_INCLUDE "no CUDA toolkit was found (set CUDAToolkit_ROOT)"
  NEEDS cuda_is_recent "the CUDA toolkit is older than 12.4"
  NEEDS HEDDLE_CUDART_STATIC "the toolkit lacks its static runtime"
  NEEDS HEDDLE_CUPTI_INCLUDE "the toolkit lacks CUPTI's headers"
  NEEDS HEDDLE_CUPTI_LIBRARY "the toolkit lacks CUPTI"
  NEEDS HEDDLE_NVTX_INCLUDE "the toolkit lacks NVTX's headers"
  PATHS src/inject/cuda/cupti)

if(NOT HEDDLE_SYSTEM STREQUAL linux)
  heddle_leave_out(src/inject/cuda src/inject/check/cuda tests/cuda)
endif()

set(HEDDLE_WITH_NVCC FALSE)
if(HEDDLE_WITH_CUDA AND HEDDLE_NVCC AND HEDDLE_CUDART_SHARED)
  set(HEDDLE_WITH_NVCC TRUE)
else()
  heddle_leave_out(bench/cuda tests/cuda/heavy_page.py tests/cuda/test_check.py
    tests/cuda/test_machine.py tests/cuda/test_profile.py tests/cuda/test_troubles.py)
endif()

if(HEDDLE_WITH_CUDA)
  add_library(heddle_cuda_headers INTERFACE)
  target_include_directories(heddle_cuda_headers SYSTEM INTERFACE
    ${HEDDLE_CUDA_INCLUDE} ${HEDDLE_CUPTI_INCLUDE} ${HEDDLE_NVTX_INCLUDE})
  add_library(heddle_cuda_runtime INTERFACE)
  target_link_libraries(heddle_cuda_runtime INTERFACE
    heddle_cuda_headers ${HEDDLE_CUDART_STATIC} stdc++ Threads::Threads ${CMAKE_DL_LIBS} rt)
endif()

set(HEDDLE_NVCC_FLAGS "" CACHE STRING "Options for nvcc in examples and tests, such as -arch=sm_90")

# Compiles `source` as CUDA, with any further options, and sets `variable` to the object file.
function(heddle_nvcc variable source)
  get_filename_component(name ${source} NAME_WE)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.cuda.o)
  set(flags ${ARGN})
  if(NOT flags MATCHES "-gencode")
    separate_arguments(chosen UNIX_COMMAND "${HEDDLE_NVCC_FLAGS}")
    list(APPEND flags ${chosen})
  endif()
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${HEDDLE_NVCC} -x cu -O2 -g -Xcompiler -fPIC ${flags} -MD -MF ${object}.d
            -c ${source} -o ${object})
  set(${variable} ${object} PARENT_SCOPE)
endfunction()
