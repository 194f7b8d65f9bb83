# A library of its own, so that read and write are left alone where the kernel does not need that.
set(shim ${CMAKE_CURRENT_LIST_DIR}/shim/kernel_calls.c)
get_target_property(preload_sources heddle_preload SOURCES)
list(REMOVE_ITEM preload_sources ${shim})
set_target_properties(heddle_preload PROPERTIES SOURCES "${preload_sources}")

set(first_libc_x86_64 GLIBC_2.2.5)
set(first_libc_aarch64 GLIBC_2.17)
set(libc_version ${first_libc_${HEDDLE_PROCESSOR}})
# The loader gives a reference without a version the names of the first node, so that has none.
set(versions ${CMAKE_CURRENT_BINARY_DIR}/heddle_kernel_calls.versions)
file(CONFIGURE OUTPUT ${versions} CONTENT "HEDDLE { local: jump_*; };\n${libc_version} { };\n")

add_library(heddle_kernel_calls SHARED ${shim})
set_target_properties(heddle_kernel_calls PROPERTIES
  OUTPUT_NAME heddle-kernel-calls LIBRARY_OUTPUT_DIRECTORY ${HEDDLE_BUILD_LIBRARY_DIR}
  INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON LINK_DEPENDS ${versions})
target_link_libraries(heddle_kernel_calls PRIVATE heddle_preload heddle_inside_flags)
target_compile_definitions(heddle_kernel_calls PRIVATE HD_LIBC_VERSION="${libc_version}")
# In any build type each function must be a jump, which leaves no frame on the stack.
target_compile_options(heddle_kernel_calls PRIVATE -O2 -fno-plt)
target_link_options(heddle_kernel_calls PRIVATE
  LINKER:--version-script=${versions} LINKER:-z,now LINKER:-z,defs)
install(TARGETS heddle_kernel_calls LIBRARY DESTINATION ${HEDDLE_LIBRARY_DIR})
