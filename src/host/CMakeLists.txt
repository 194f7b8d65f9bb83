heddle_require(GLIB glib-2.0>=2.68 libglib2.0-dev)
heddle_require(SQLITE sqlite3>=3.33 libsqlite3-dev)
heddle_require(ZSTD libzstd libzstd-dev)
heddle_require(JANSSON jansson>=2.13 libjansson-dev)

heddle_glob(sources GLOB_RECURSE *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(heddle_host STATIC ${sources})
# libheddle's plug-in for source lines is made of it too.
target_compile_options(heddle_host PRIVATE -fPIC -fvisibility=hidden)
target_link_libraries(heddle_host PUBLIC
  heddle_core heddle_flags Threads::Threads m
  PkgConfig::GLIB PkgConfig::SQLITE PkgConfig::ZSTD PkgConfig::JANSSON)
target_compile_definitions(heddle_host PUBLIC
  # With these, any newer function of GLib is a warning.
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
  HD_VERSION="${PROJECT_VERSION}" HD_LIBRARY_DIR="${HEDDLE_LIBRARY_DIR}")
if(HEDDLE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(heddle_host PUBLIC ${sanitizers})
  target_link_options(heddle_host PUBLIC ${sanitizers})
endif()

heddle_registry(command cli/commands.txt cli)
heddle_registry(fact info/facts.txt info)
heddle_registry(hooks run/hooks.txt .)
heddle_registry(part merge/parts.txt .)
heddle_registry(rule advice/rules.txt advice)
heddle_include_build_files()

add_executable(heddle cli/main.c)
set_target_properties(heddle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(heddle PRIVATE heddle_host)
install(TARGETS heddle RUNTIME DESTINATION bin)
