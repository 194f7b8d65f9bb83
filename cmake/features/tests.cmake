if(HEDDLE_WITH_HOST AND PKG_CONFIG_FOUND)
  pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET GLOBAL cmocka)
  find_program(PYTEST NAMES pytest-3 pytest)
endif()
set(tested "")
foreach(feature HOST MPI FORTRAN MPI_IO AGENT_GOMP AGENT_OMPT AGENT_TBB AGENT_CILK AGENT_OPENBLAS
                AGENT_PTHREAD)
  list(APPEND tested NEEDS HEDDLE_WITH_${feature} "they need HEDDLE_${feature}")
endforeach()
heddle_feature(TESTS "Tests and benchmarks" ${tested}
  NEEDS CMOCKA_FOUND "cmocka is missing (libcmocka-dev)"
  NEEDS PYTEST "pytest is missing (python3-pytest)")
