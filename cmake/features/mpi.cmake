# Without MPI the tables stay, which name the calls in recordings, and so does the code that makes
# Open MPI's launcher carry heddle to other hosts.
file(GLOB mpi_paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/inject/mpi/*)
list(FILTER mpi_paths EXCLUDE REGEX "/(build\\.cmake|other_hosts\\.c)$")
heddle_feature(MPI "Counting and checking MPI calls"
  PATHS ${mpi_paths} src/inject/check/mpi src/inject/check/*/mpi src/inject/check/handle
    src/inject/*/tool_*.c src/inject/*/*/tool_*.c examples/mpi_tools
    src/host/info/fact_mpi.c src/host/cli/command_adapt.c)

heddle_feature(FORTRAN "MPI's Fortran entry points" NEEDS HEDDLE_WITH_MPI "they need HEDDLE_MPI")
heddle_feature(MPI_IO "MPI's file functions" NEEDS HEDDLE_WITH_MPI "they need HEDDLE_MPI")
