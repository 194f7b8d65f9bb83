heddle_require(LIBDW libdw>=0.188 libdw-dev)
heddle_require(LIBDEFLATE libdeflate libdeflate-dev)
heddle_require(ZLIB zlib zlib1g-dev)
set(HEDDLE_DEMANGLER stdc++ CACHE STRING "The library that has __cxa_demangle")
# libdebuginfod brings curl with it, so it is loaded only on demand.
target_link_libraries(heddle_host PUBLIC
  PkgConfig::LIBDW PkgConfig::LIBDEFLATE PkgConfig::ZLIB ${HEDDLE_DEMANGLER} ${CMAKE_DL_LIBS})
