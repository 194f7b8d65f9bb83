# What is not written for macOS; see docs/reference/platforms.md.
if(NOT APPLE)
  return()
endif()

foreach(feature MPI CUDA PMIX AGENT_GOMP AGENT_OMPT AGENT_TBB AGENT_CILK AGENT_PTHREAD)
  set(HEDDLE_${feature} OFF)
endforeach()

# Of the preloaded library only the runtime is ported. Every layer needs the code that MPI's
# build.cmake generates.
file(GLOB inject_parts LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/src/inject/* ${PROJECT_SOURCE_DIR}/src/inject/mpi/*)
list(FILTER inject_parts EXCLUDE REGEX "^src/inject/(runtime|mpi|mpi/build.cmake|CMakeLists.txt)$")
heddle_leave_out(${inject_parts}
  src/inject/runtime/hold src/inject/runtime/bytes.c src/inject/runtime/next.c
  src/inject/runtime/service_hang.c)

# Whatever needs ptrace, /proc, gdb or elfutils, or serves only what is left out above.
set(elf_readers allocatables data_objects debug_file die_name elf_file frames functions source_map stubs)
list(TRANSFORM elf_readers REPLACE ".+" "src/host/symbols/\\0.c")
set(commands command_debug* command_remote command_stacks fact_mpi mpi_* step_agents step_hang
  step_mpi_tools beats command_adapt adapter_source *_cuda step_heap)
list(TRANSFORM commands REPLACE ".+" "src/host/cli/\\0.c")
heddle_leave_out(${elf_readers} ${commands} src/host/attach src/host/debug
  src/host/analysis/job_stacks.c src/host/report/job_stacks_text.c
  src/host/merge/check_findings.c src/host/merge/lasting_arrays.c src/host/merge/part_variables.c
  src/host/merge/part_checks.c src/host/merge/part_buffering.c
  src/host/analysis/cuda_obstacle.c src/host/merge/*_cuda.c examples bench)

heddle_note(macOS part "profiles, crashes and libheddle only; see docs/reference/platforms.md")
