heddle_require(LIBDW libdw>=0.188 libdw-dev)
heddle_require(LIBDEFLATE libdeflate libdeflate-dev)
heddle_require(ZLIB zlib zlib1g-dev)
# libstdc++ has the demangler. libdebuginfod brings curl with it, so it is loaded only on demand.
target_link_libraries(heddle_host PUBLIC
  PkgConfig::LIBDW PkgConfig::LIBDEFLATE PkgConfig::ZLIB stdc++ ${CMAKE_DL_LIBS})
