heddle_require(LIBELF libelf libelf-dev)
target_link_libraries(heddle_host PUBLIC PkgConfig::LIBELF)
