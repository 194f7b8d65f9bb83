find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)

function(heddle_missing what debian_package)
  message(FATAL_ERROR "heddle needs ${what}. On Debian, install ${debian_package}.")
endfunction()

# Makes the target PkgConfig::<name>, or stops and names the Debian package that provides it.
function(heddle_require name module debian_package)
  if(NOT PKG_CONFIG_FOUND)
    heddle_missing(pkg-config pkgconf)
  endif()
  pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${module})
  if(${name}_FOUND)
    return()
  endif()
  # The library may be there but too old, or lack one that it needs itself.
  string(REPLACE ">=" " >= " request ${module})
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --print-errors --short-errors --cflags "${request}"
    OUTPUT_QUIET ERROR_VARIABLE reason ERROR_STRIP_TRAILING_WHITESPACE)
  heddle_missing("${request}, of which pkg-config says: ${reason}" ${debian_package})
endfunction()
