# What is not written for macOS; see docs/reference/platforms.md.
if(NOT APPLE)
  return()
endif()

foreach(feature MPI CUDA PMIX AGENT_GOMP AGENT_OMPT AGENT_TBB AGENT_CILK AGENT_OPENBLAS
                AGENT_PTHREAD)
  set(HEDDLE_${feature} OFF)
endforeach()

# Of the preloaded library only the runtime is ported. Every layer needs the code that MPI's
# build.cmake generates.
file(GLOB inject_parts LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/src/inject/* ${PROJECT_SOURCE_DIR}/src/inject/mpi/*)
list(FILTER inject_parts EXCLUDE REGEX "^src/inject/(runtime|interpose|sample|fault|annotations|mpi|mpi/build.cmake|CMakeLists.txt)$")
heddle_leave_out(${inject_parts} src/inject/runtime/bytes.c src/inject/runtime/next.c
  src/inject/fault/service_hang.c)

# Whatever needs ptrace, /proc, gdb or elfutils, or serves only what is left out above.
set(commands command_debug* command_remote command_stacks command_attach command_adapt)
list(TRANSFORM commands REPLACE ".+" "src/host/cli/\\0.c")
set(of_run hooks_agents hooks_cuda hooks_heap)
list(TRANSFORM of_run REPLACE ".+" "src/host/run/\\0.c")
heddle_leave_out(${commands} ${of_run} src/host/symbols/elf src/host/attach src/host/debug
  src/host/run/mpi src/host/run/hang src/host/info/fact_mpi.c src/host/info/fact_cuda.c
  src/host/checks/check_findings.c src/host/checks/lasting_arrays.c src/host/checks/part_*.c
  src/host/cuda/cuda_*.c src/host/cuda/*_cuda.c examples bench)

heddle_note(macOS part "profiles, crashes and libheddle only; see docs/reference/platforms.md")
