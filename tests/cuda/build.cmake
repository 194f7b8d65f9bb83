set(agent ${PROJECT_SOURCE_DIR}/src/inject/cuda)
target_sources(test_cuda_records PRIVATE ${agent}/functions.c ${agent}/history.c ${agent}/launches.c)
if(NOT HEDDLE_WITH_NVCC)
  return()
endif()

set(here ${CMAKE_CURRENT_LIST_DIR})
set(folder ${PROJECT_BINARY_DIR}/tests/cuda)
set(cupti_name libcupti.so.${HEDDLE_CUDA_MAJOR})

function(heddle_stand_in target type name source)
  add_library(${target} ${type} ${here}/stand_in/${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} POSITION_INDEPENDENT_CODE ON
    LIBRARY_OUTPUT_DIRECTORY ${folder}/stand_in BUILD_RPATH_USE_ORIGIN ON)
  target_link_libraries(${target} PRIVATE
    heddle_flags heddle_cuda_headers Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
endfunction()

heddle_stand_in(stand_in_driver SHARED cuda driver.c)
heddle_stand_in(stand_in_cupti MODULE cupti-stand-in cupti.c stand_in_driver)
heddle_stand_in(stand_in_static STATIC cudart-stand-in runtime.c stand_in_driver)
heddle_stand_in(stand_in_shared SHARED cudart-stand-in runtime.c stand_in_driver)
set_target_properties(stand_in_driver PROPERTIES SOVERSION 1)
target_compile_definitions(stand_in_cupti PRIVATE REAL_CUPTI="${HEDDLE_CUPTI_LIBRARY}")

# nvcc is slow, so each source is compiled once and linked in several ways.
heddle_nvcc(scenarios ${here}/programs/scenarios.cu -I${PROJECT_SOURCE_DIR}/include
  -I${HEDDLE_NVTX_INCLUDE} -DCUPTI_NAME="${cupti_name}" -Xcompiler -fno-optimize-sibling-calls)
heddle_nvcc(one_target ${here}/programs/one_target.cu -gencode arch=compute_75,code=sm_75)
heddle_nvcc(only_ptx ${here}/programs/only_ptx.cu -gencode arch=compute_90a,code=compute_90a)
add_custom_target(cuda_test_objects DEPENDS ${scenarios} ${one_target} ${only_ptx})

function(heddle_cuda_program name object)
  add_executable(cuda_${name} ${object})
  add_dependencies(cuda_${name} cuda_test_objects)
  set_target_properties(cuda_${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
    RUNTIME_OUTPUT_DIRECTORY ${folder} BUILD_RPATH_USE_ORIGIN ON)
  target_link_libraries(cuda_${name} PRIVATE ${ARGN} stdc++ m Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

heddle_cuda_program(real_static ${scenarios} heddle_cuda_runtime)
heddle_cuda_program(real_shared ${scenarios} ${HEDDLE_CUDART_SHARED})
heddle_cuda_program(real_sealed ${scenarios} ${HEDDLE_CUDART_SHARED} -no-pie -Wl,-z,now,-z,relro)
heddle_cuda_program(stand_in_static ${scenarios} stand_in_static)
heddle_cuda_program(stand_in_shared ${scenarios} stand_in_shared)
heddle_cuda_program(one_target ${one_target} heddle_cuda_runtime)
heddle_cuda_program(only_ptx ${only_ptx} heddle_cuda_runtime)
heddle_cuda_program(no_kernels ${here}/programs/no_kernels.c heddle_cuda_runtime)

add_library(cuda_kernels MODULE ${one_target})
add_dependencies(cuda_kernels cuda_test_objects)
set_target_properties(cuda_kernels PROPERTIES OUTPUT_NAME kernels LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${folder})
target_link_libraries(cuda_kernels PRIVATE heddle_cuda_runtime)
